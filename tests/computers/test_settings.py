"""Arguments that cannot be honoured are refused by name, before anything starts."""

import pytest

from cua_nb import Computer
from cua_nb.computers.doctor import checks
from cua_nb.errors import Unsupported, UsageError


@pytest.mark.parametrize(
    ("provider", "settings", "message"),
    [
        ("dokcer", {}, "Did you mean 'docker'"),
        (None, {"dispaly": "1x1"}, "Did you mean 'display'"),
        (None, {"display": "big"}, "WIDTHxHEIGHT"),
        (None, {"display": "10x10"}, "from 320 to 8192"),
        (None, {"network": "yes"}, 'False, True or "host"'),
        (None, {"memory": "8GB", "cpu": 4}, "cannot honour cpu, memory"),
        (None, {"os_type": "macos"}, "cannot honour os_type"),
        (None, {"storage": "a", "ephemeral": True}, "Choose one"),
        (None, {"shared_directories": ["absent"]}, "absent is not a folder"),
        (None, {"shared_directories": ["/usr/lib", "/var/lib"]}, "two folders are called 'lib'"),
        ("browser", {"shared_directories": ["."]}, "cannot honour shared_directories"),
        ("vnc", {"port": 70000}, "port"),
        ("vnc", {"display": "800x600"}, "cannot honour display"),
        ("lume", {"memory": "8"}, 'such as "8GB"'),
        ("lume", {"network": True}, "cannot honour network"),
        ("lume", {"os_type": "windows"}, "Lume runs macOS and Linux"),
        ("lume", {"experiments": ["other"]}, "app-use"),
        ("docker", {"name": "--privileged"}, "container's name"),
        ("docker", {"image": "--privileged"}, "not the name of an image"),
        ("docker", {"os_type": "macos"}, "runs Linux"),
        ("winsandbox", {"storage": "a"}, "cannot honour storage"),
        ("cloud", {"name": "vm", "api_key": "key"}, "Cua Cloud has closed"),
        ("cloud", {"url": "http://vm.invalid", "api_key": "key"}, "unencrypted"),
        ("cloud", {"url": "https://key@vm.invalid"}, "no key or query"),
    ],
)
def test_refusals(provider, settings, message):
    with pytest.raises(UsageError, match=message):
        Computer(provider, **settings)


def test_every_documented_lume_argument_is_taken(tmp_path, caplog):
    computer = Computer(
        **{"display": "1024x768", "memory": "8GB", "cpu": "4", "os_type": "macos", "image": None},
        **{"name": "vm", "provider_type": "lume", "host": "localhost", "port": 7777},
        **{"noVNC_port": 8006, "storage": tmp_path, "ephemeral": False, "api_key": None},
        **{"shared_directories": [tmp_path], "use_host_computer_server": False, "verbosity": 0},
        **{"telemetry_enabled": True, "experiments": ["app-use"]},
    )
    assert repr(computer) == "<Computer vm, new>"
    assert "noVNC_port is not used" in caplog.text


def test_fresh_copies_settings_but_never_somebodys_machine():
    assert Computer(display="800x600").fresh().connection.provider.settings.display == (800, 600)
    assert Computer("docker", name="mine").fresh().connection.provider.settings.name is None
    with pytest.raises(Unsupported, match="no fresh copy"):
        Computer("vnc").fresh()


def test_the_doctor_finds_this_host_fit():
    found = checks()
    assert [check for check in found if not check.ok or check.remedy] == []
    assert {"bubblewrap", "openbox"} <= {check.name for check in found if check.essential}
