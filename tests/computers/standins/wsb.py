"""A strict stand-in for Windows Sandbox's wsb command. Its sandbox is this machine's loopback.

Run as ``python -m tests.computers.standins.wsb STATE_FOLDER ARGS…``.
"""

import sys
import uuid
from pathlib import Path
from xml.etree import ElementTree

STATE = Path(sys.argv[1])
KNOWN = {"ClipboardRedirection", "AudioInput", "VideoInput", "MemoryInMB", "MappedFolders"}
running = {file.stem: file for file in STATE.glob("*.wsb")}

match sys.argv[2:]:
    case ["start", "--id", name, "--config", configuration] if not running:
        assert {child.tag for child in ElementTree.fromstring(configuration)} <= {
            *KNOWN,
            "LogonCommand",
        }
        (STATE / f"{uuid.UUID(name)}.wsb").write_text(configuration)
    case ["list"]:
        print(*running, sep="\n")
    case ["connect", "--id", name] if name in running:
        (STATE / "logged-on").touch()
    case ["ip", "--id", name] if name in running:
        print("127.0.0.1" * (STATE / "logged-on").exists())
    case ["stop", "--id", name] if name in running:
        running[name].unlink()
    case refused:
        sys.exit(f"wsb cannot do {refused[:1]}")
