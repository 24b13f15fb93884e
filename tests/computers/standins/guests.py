"""A strict stand-in for a computer-server on macOS or Windows, neither of which runs here."""

import base64
import contextlib
import json

from PIL import Image
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from cua_nb.screen import encode

_COMMON = "enter esc tab space backspace delete home end up down left right ctrl alt shift cmd"
_KEYS = {
    "darwin": f"{_COMMON} page_up page_down caps_lock command",
    "windows": f"{_COMMON} pageup pagedown return escape control win meta capslock",
    "legacy": f"{_COMMON.removesuffix(' cmd')} pageup pagedown capslock command",
}
_INPUT = {
    **{f"{kind}_click": set() for kind in ("left", "right", "double")},
    **{name: {"button"} for name in ("mouse_down", "mouse_up")},
    **{name: {"key"} for name in ("key_down", "key_up", "press_key")},
    **{name: {"x", "y"} for name in ("move_cursor", "scroll")},
    "type_text": {"text"},
}


class Guest:
    """A Mac here has a Retina screen: 1440×900 points, 2880×1800 pixels, 1920×1200 screenshots.

    Attributes:
        received: Each input and shell command, with the values of its parameters.
    """

    def __init__(self, system, legacy=False, points="1440x900\n"):
        self.system, self.legacy, self.points, self.received = system, legacy, points, []
        self._keys = {
            *_KEYS["legacy" if legacy else system].split(),
            *(f"f{n}" for n in range(1, 13)),
        }

    async def __aenter__(self):
        self._server = await serve(self._talk, "127.0.0.1", 0, process_request=self._status)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        await self._server.wait_closed()

    def _status(self, connection, request):
        if request.path == "/status":
            return connection.respond(200, json.dumps({"status": "ok", "os_type": self.system}))
        return None if request.path == "/ws" else connection.respond(403, "")

    async def _talk(self, socket):
        with contextlib.suppress(ConnectionClosed):
            async for message in socket:
                await socket.send(
                    json.dumps({"success": True} | self._answer(**json.loads(message)))
                )

    def _answer(self, command, params):
        mac = self.system == "darwin"
        match command:
            case "version":
                return {"protocol": 1, "package": "0.1.25" if self.legacy else "0.3.46"}
            case "screenshot":
                return {
                    "image_data": _picture((1920, 1200), "PNG" if self.legacy else params["format"])
                }
            case "get_screen_size":
                width = (1440 if self.legacy else 2880) if mac else 1920
                return {"size": {"width": width, "height": width * 5 // 8}}
            case "get_cursor_position":
                return {"position": {"x": 0, "y": 0}}
            case "run_command" if params["command"].startswith("osascript") and mac:
                return {"stdout": self.points, "stderr": "", "return_code": 0}
            case "run_command":
                self.received.append((command, params["command"]))
                return {"stdout": "", "stderr": "", "return_code": 0}
            case "diorama_cmd" if mac and params["action"] == "screenshot":
                assert params["arguments"].keys() == {"app_list"}
                return {"result": _picture((640, 480), "PNG")}
            case "diorama_cmd" if mac:
                self.received.append((params["action"], params["arguments"]))
                return {"result": None}
        if params.keys() != _INPUT.get(command):
            return {"success": False, "error": f"Unknown command: {command}"}
        if len(key := params.get("key", "")) > 1 and key not in self._keys:
            return {"success": False, "error": f"Unknown key: {key}"}
        self.received.append((command, *params.values()))
        return {}


def _picture(size, format):
    return base64.b64encode(encode(Image.new("RGB", size), format)).decode()
