"""What a sandbox can reach, and what it leaves behind."""

import json
import os
import signal

import psutil
import pytest

from tests.computers import scenarios
from tests.computers.machines import eventually


@pytest.mark.parametrize("user", ["root", "ordinary"])
def test_the_desktop_sees_nothing_of_its_user(user):
    if user == "root" and os.geteuid():
        pytest.skip("the tests do not run as root")
    seen = scenarios.run("isolation", wrapper=scenarios.as_ordinary_user() * (user == "ordinary"))
    assert (seen["uid"] == 0) == (user == "root")
    assert seen["files"] == seen["writable"] == ""
    assert "DISPLAY=" in seen["environments"] and "hunter2" not in seen["environments"]
    assert "chromium" in seen["commands"] and "scenarios" not in seen["commands"]
    assert "--no-sandbox" not in seen["commands"]
    assert seen["capabilities"] == "0" * 16 + "\n"
    assert "lo" in seen["interfaces"] and "eth" not in seen["interfaces"]
    assert not seen["loopback"]


@pytest.mark.skipif(not os.access("/dev/net/tun", os.W_OK), reason="slirp4netns needs /dev/net/tun")
def test_the_desktop_reaches_what_network_says():
    assert scenarios.run("desktop_networks", wrapper=scenarios.in_private_network()) == {
        "False": {"outside": False, "loopback": False},
        "True": {"outside": True, "loopback": False},
        "host": {"outside": True, "loopback": True},
    }


def test_the_browser_reaches_what_network_says():
    assert scenarios.run("browser_networks", wrapper=scenarios.in_private_network()) == {
        "False": {"outside": False, "loopback": []},
        "True": {"outside": True, "loopback": []},
        "host": {"outside": True, "loopback": ["/mapped", "/named", "/redirected", "/socket"]},
    }


def test_the_browser_goes_online_only_inside_its_own_sandbox():
    private = scenarios.in_private_network()  # Root there, for whom Chromium has no sandbox.
    assert "allow_unsandboxed=True" in scenarios.run("browser_online", wrapper=private)
    if not os.geteuid():
        ordinary = private + scenarios.as_ordinary_user()
        assert scenarios.run("browser_online", wrapper=ordinary) == "started"


def test_without_user_namespaces_the_desktop_gives_the_remedy_and_the_browser_stands_in():
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces; exec "$@"'  # Only in this namespace.
    wrapper = ["unshare", "--map-root-user", "sh", "-ec", forbid, "sh"]
    report = scenarios.run("without_namespaces", wrapper=wrapper)
    assert "The sandbox cannot start here" in report["error"] and "AppArmor" in report["error"]
    assert report["label"] == "Browser (the desktop cannot run here), offline"
    assert report["size"] == [1024, 768]
    bubblewrap = report["checks"]["bubblewrap"]
    assert not bubblewrap["ok"] and not bubblewrap["essential"]
    assert "user namespaces" in bubblewrap["remedy"]
    assert report["checks"]["browser"]["essential"]


def test_two_processes_get_two_desktops():
    with scenarios.start("owner", "desktop") as one, scenarios.start("owner", "desktop") as two:
        assert one.stdout.readline() == two.stdout.readline() == b'"ready"\n'
        marks = [json.loads(owner.communicate(b"\n")[0]) for owner in (one, two)]
    assert marks == [str(one.pid), str(two.pid)]


@pytest.mark.parametrize("provider", ["desktop", "browser"])
async def test_killing_the_owner_leaves_no_process(provider):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    with scenarios.start("owner", provider) as owner:
        assert owner.stdout.readline() == b'"ready"\n'
        family = psutil.Process(owner.pid).children(recursive=True)
        owner.send_signal(signal.SIGKILL)
    assert len(family) > 5
    await eventually(lambda: list(filter(alive, family)), [])
