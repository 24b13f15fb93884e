"""``moondream3``: in this process, or behind Moondream's HTTP API when given an `api_base`."""

import asyncio
from dataclasses import replace
from typing import Any

from cua_nb.actions import quote
from cua_nb.errors import InvalidAction, ModelError
from cua_nb.models.backends import weights
from cua_nb.models.backends.retries import with_retries
from cua_nb.models.backends.vendors import from_environment
from cua_nb.models.base import Exchange, Json, ModelOptions, Report, ignore_progress
from cua_nb.models.geometry import View
from cua_nb.models.grounding.base import Grounder, Location
from cua_nb.models.loading import once
from cua_nb.redaction import protect, redact
from cua_nb.screen import Screenshot
from cua_nb.usage import Usage

_REPOSITORY = "moondream/moondream3-preview"
_GRID = 1_000_000


class Moondream(Grounder):
    name = "moondream3"
    note = "Moondream 3 runs its makers' code, and is under the Business Source License 1.1."

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._key = options.api_key or from_environment(("MOONDREAM_API_KEY",))
        protect(self._key)
        self._model: Any = None
        self.free = not (options.api_base and self._key)

    @property
    def priced(self) -> bool:
        return self.free

    async def prepare(self, report: Report = ignore_progress) -> None:
        # Naming moondream3 names this one repository, which works only through its own code.
        if not (self._options.api_base or self._model):
            self._model = await weights.load(_REPOSITORY, "local", _open, report)

    async def locate(self, screen: Screenshot, description: str, report: Report) -> Location:
        body = {"image_url": screen.data_url, "object": description}
        if self._options.api_base:
            answer = await self._ask_server(body, report)
        else:
            answer = await asyncio.to_thread(self._model.point, screen.image, description)
        missed = Location(
            None,
            f"moondream3 did not find {quote(description)}.",
            usage=Usage(cost=0.0 if self.free else None),
            exchanges=[Exchange({"model": self.name, **body}, answer)],
        )
        try:
            x, y = (float(answer["points"][0][axis]) for axis in "xy")
            point = View(screen.size, screen.size, _GRID).to_screen((x * _GRID, y * _GRID))
        except (LookupError, TypeError, ValueError, InvalidAction):
            return missed
        return replace(missed, point=point, problem="", model_point=(x, y))

    async def _ask_server(self, body: Json, report: Report) -> Any:
        import httpx  # Slow to import, and no other grounder needs it.

        url = f"{str(self._options.api_base).rstrip('/')}/point"
        headers = {"X-Moondream-Auth": self._key} if self._key else {}
        async with httpx.AsyncClient(headers=headers, timeout=120) as client:

            async def attempt() -> Any:
                return (await client.post(url, json=body)).raise_for_status().json()

            try:
                return await with_retries(attempt, self._options.max_retries, report)
            except (httpx.HTTPError, ValueError) as error:
                why = redact(str(error)).partition("\n")[0]
        raise ModelError(f"The Moondream server failed: {why}. Check its api_base and api_key.")


@once
def _open(folder: str) -> Any:
    return weights.open_model("AutoModelForCausalLM", folder, trusted=True)
