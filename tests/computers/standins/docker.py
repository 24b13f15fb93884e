"""A strict stand-in for the docker command. A container is a real desktop with the real server.

Run as ``python -m tests.computers.standins.docker STATE_FOLDER ARGS…``.
"""

import argparse
import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.computers.machines import Machine, free_port

STATE = Path(sys.argv[1])
PULLED = STATE / "pulled"


def load(name):
    if not (file := STATE / f"{name}.json").exists():
        sys.exit(f"Error response from daemon: No such container: {name}")
    return json.loads(file.read_text())


def save(container):
    (STATE / "draft").write_text(json.dumps(container))
    (STATE / "draft").replace(STATE / f"{container['Name']}.json")


def create(args):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--detach", action="store_true", required=True)
    for option in ("--name", "--memory", "--cpus", "--shm-size"):
        parser.add_argument(option)
    for option in ("--publish", "--mount", "--env", "--label"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("image")
    given = parser.parse_args(args)
    assert PULLED.read_text() == given.image and not (STATE / f"{given.name}.json").exists()
    assert re.fullmatch(r"\d+[bkmg]", given.memory or "1g", re.IGNORECASE)
    assert sorted(given.publish) == ["127.0.0.1::5901", "127.0.0.1::8000"]
    mounts = [dict(field.split("=", 1) for field in row) for row in csv.reader(given.mount)]
    assert all(m.keys() == {"type", "src", "dst"} and Path(m["src"]).is_dir() for m in mounts)
    env = [entry if "=" in entry else f"{entry}={os.environ[entry]}" for entry in given.env]
    labels = dict(label.split("=", 1) for label in given.label)
    config = {"Image": given.image, "Env": env, "Labels": labels}
    start({"Name": given.name, "Config": config, "Mounts": mounts, "Args": args})


def start(container):
    """As with Docker, each start publishes other ports, before anything listens on them."""
    ports = {
        f"{n}/tcp": [{"HostIp": "127.0.0.1", "HostPort": str(free_port())}] for n in (8000, 5901)
    }
    save(container := container | {"NetworkSettings": {"Ports": ports}, "State": {"Running": True}})
    command = [sys.executable, "-m", __spec__.name, STATE, "boot", container["Name"]]
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=nothing, stderr=nothing, start_new_session=True)
    container["State"]["Pid"] = process.pid
    save(container)


def boot(container):
    env = dict(entry.split("=", 1) for entry in container["Config"]["Env"])
    api, vnc = (int(p[0]["HostPort"]) for p in container["NetworkSettings"]["Ports"].values())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    home = STATE / container["Name"]
    try:
        with Machine(home, size=env["VNC_RESOLUTION"], password=env["VNC_PW"], vnc_port=vnc) as m:
            m.serve_api(api)
            time.sleep(600)
    finally:
        save(container | {"State": {"Running": False}, "NetworkSettings": {"Ports": {}}})


def stop(name):
    if (state := load(name)["State"])["Running"]:
        os.kill(state["Pid"], signal.SIGTERM)
    while load(name)["State"]["Running"]:
        time.sleep(0.02)


if (STATE / "no-engine").exists():
    sys.exit("Cannot connect to the Docker daemon. Is the docker daemon running?")
match sys.argv[2:]:
    case ["container", "inspect", name]:
        print(json.dumps([load(name)]))
    case ["images", "--quiet", image]:
        print("0123456789ab" * (PULLED.exists() and PULLED.read_text() == image), end="")
    case ["pull", image] if image.startswith("trycua/"):
        for stage in ("Pulling fs layer", "Download complete", "Pull complete"):
            print(f"{'a' * 12}: {stage}\n{'b' * 12}: {stage}")
        PULLED.write_text(image)
    case ["pull", image]:
        sys.exit(f"Error response from daemon: pull access denied for {image}")
    case ["run", *args]:
        create(args)
    case ["start", name]:
        start(load(name))
    case ["boot", name]:
        boot(load(name))
    case ["stop", name]:
        stop(name)
    case ["rm", "--force", name]:
        stop(name)
        (STATE / f"{name}.json").unlink()
    case unknown:
        sys.exit(f"docker: unknown command: {unknown}")
