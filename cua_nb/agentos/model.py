"""The definition's model: an ordinary dialect, carried by the egress proxy."""

import json
import re
from dataclasses import replace
from typing import Any

import httpx

from cua_nb.agentos.egress import Egress, status_error, unreachable
from cua_nb.errors import ModelError
from cua_nb.models.backends import routes
from cua_nb.models.backends.base import Backend, Tokens
from cua_nb.models.backends.remote import Remote
from cua_nb.models.backends.retries import with_retries
from cua_nb.models.base import Json, Model, ModelOptions, Reply, Report, Request
from cua_nb.models.conversation import Reasoning
from cua_nb.models.dialects.anthropic import Anthropic
from cua_nb.models.dialects.anthropic_tool import TOOLSET
from cua_nb.models.dialects.chat import Functions
from cua_nb.models.dialects.scene import Scene
from cua_nb.models.options import check

_TIMEOUT = httpx.Timeout(600, connect=15)

_NUMBERS = {"type": "array", "items": {"type": "integer"}}
_ACTIONS = (
    "screenshot left_click right_click middle_click double_click triple_click mouse_move "
    "left_click_drag scroll type key wait zoom"
)
_COMPUTER = {
    "action": {"type": "string", "enum": _ACTIONS.split()},
    "coordinate": _NUMBERS | {"description": "[x, y]; for a drag, where it ends."},
    "start_coordinate": _NUMBERS | {"description": "Where a drag starts."},
    "text": {"type": "string", "description": "What to type, or keys such as ctrl+s."},
    "scroll_direction": {"type": "string", "enum": ["up", "down", "left", "right"]},
    "scroll_amount": {"type": "integer", "description": "Wheel notches."},
    "duration": {"type": "number", "description": "Seconds to wait."},
    "region": _NUMBERS | {"description": "To zoom: [left, top, right, bottom]."},
}


def egress_model(egress: Egress, model: str, options: ModelOptions) -> Model:
    """`model` is the definition's, such as ``anthropic:claude-sonnet-5-5``."""
    check(options)
    prefixed = re.fullmatch(r"([a-z][a-z-]*):(.+)", model)
    vendor, bare = prefixed.groups() if prefixed else ("openai", model)
    if egress.settings.engine == "claude-agent-sdk":
        name = f"anthropic/{bare}"
        options = replace(options, extra={**options.extra, "tool_version": TOOLSET})
        return _PlainMessages(name, _Messages(egress, name, bare, options), options)
    name = f"{vendor}/{bare}"
    return Functions(name, _Completions(egress, name, model, options), options)


class _PlainMessages(Anthropic):
    """Without what a gateway may refuse: beta features, and Anthropic's own tool types."""

    @property
    def tag(self) -> str:
        return "anthropic functions"

    async def reply(self, request: Request) -> Reply:
        if request.pruned:  # Pruning voids the signatures, and forgiving that is a beta feature.
            items = [item for item in request.items if not isinstance(item, Reasoning)]
            request = replace(request, items=items, pruned=False)
        return await super().reply(request)

    def encode(self, scene: Scene) -> Json:
        body = super().encode(scene)
        if scene.view:
            width, height = scene.view.picture
            body["tools"][0] = {
                "name": "computer",
                "description": "Do one thing with the mouse or keyboard. The screenshot is "
                f"{width}x{height} pixels, counted from its top left.",
                "input_schema": {"type": "object", "properties": _COMPUTER, "required": ["action"]},
            }
        return body


class _ThroughEgress(Backend):
    """litellm would obey proxy variables and hide a new key's headers, so it only gives prices."""

    path: str
    headers: tuple[tuple[str, str], ...] = ()
    free = False

    def __init__(self, egress: Egress, name: str, wire_name: str, options: ModelOptions) -> None:
        self.defaults = {}
        self._egress = egress
        self._wire_name = wire_name
        self._options = options
        self._prices = Remote(name, routes.chat, replace(options, api_key="none"))

    async def prepare(self, report: Report) -> None:
        if not self._options.prices:
            await self._prices.prepare(report)

    def cost(self, tokens: Tokens) -> float | None:
        return self._prices.cost(tokens)

    def parse(self, content: bytes) -> Any:
        return json.loads(content)

    async def send(self, body: Json, report: Report) -> Json:
        if self._egress.client.is_closed:
            raise ModelError(
                "This model belongs to a governed agent that is closed. To carry on under its "
                "policies, add --agentos or use cua_nb.agentos.ComputerAgent."
            )
        url = f"{self._egress.settings.llm_url}{self.path}"
        body = {**body, "model": self._wire_name}
        headers = dict(self.headers) | body.pop("extra_headers", {})

        async def attempt() -> httpx.Response:
            response = await self._egress.client.post(
                url, json=body, headers=headers, timeout=_TIMEOUT
            )
            return response.raise_for_status()

        try:
            reply = self.parse(
                (await with_retries(attempt, self._options.max_retries, report)).content
            )
        except httpx.HTTPStatusError as error:
            problem: object = status_error(error.response)
        except httpx.HTTPError as error:
            problem = unreachable(url, error)
        except ValueError:
            problem = f"{url} did not answer with JSON. Check llm_url."
        else:
            if isinstance(reply, dict):
                return reply
            problem = f"{url} did not answer with a JSON object. Check llm_url."
        raise ModelError(f"The request to {self._wire_name} failed. {problem}")


class _Messages(_ThroughEgress):
    path = "/v1/messages"
    headers = (("anthropic-version", "2023-06-01"),)


class _Completions(_ThroughEgress):
    path = "/chat/completions"

    def parse(self, content: bytes) -> Any:
        """The dialect expects a null field to be absent."""
        return json.loads(content, object_hook=lambda o: {k: o[k] for k in o if o[k] is not None})
