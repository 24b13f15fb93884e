"""Everything that is attached to one governed run."""

import logging
import weakref
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from cua_nb.agent.run import Run
from cua_nb.agentos.egress import EgressError
from cua_nb.agentos.gap.rules import GapRules
from cua_nb.agentos.gateway import Gateway
from cua_nb.agentos.resources import Resources
from cua_nb.agentos.sessions import SessionStore
from cua_nb.callbacks.base import AsyncCallbackHandler
from cua_nb.errors import UsageError

logger = logging.getLogger(__name__)

_overseen: "weakref.WeakKeyDictionary[Run, Oversight]" = weakref.WeakKeyDictionary()


class Oversight(AsyncCallbackHandler):
    """At the run's end it stores the session and sends the spans; neither can fail the run.

    Args:
        then: Awaited last of all.

    Attributes:
        stored: How many of the run's messages the session store had before it.
        problems: What went wrong with the ``Session store`` or with ``Telemetry``.
    """

    def __init__(
        self,
        resources: Resources,
        session_id: str,
        stored: int,
        problems: dict[str, str],
        then: Callable[[], Awaitable[None]] | None,
    ) -> None:
        self.session_id = session_id
        self.problems = problems
        self.gateway = Gateway(resources.egress, resources.toolbox)
        self._resources = resources
        self.stored = stored
        self._then = then
        self._run: Run | None = None

    @staticmethod
    def of(run: Run) -> "Oversight":
        if run not in _overseen:
            raise UsageError(
                "A governed run can carry on only another one, as the gateway has not checked "
                "this conversation. Start a new conversation."
            )
        return _overseen[run]

    def callbacks(self, own: Iterable[object]) -> list[object]:
        """The user's callbacks come before the gateway, so that it sees what they edit."""
        resources = self._resources
        telemetry = resources.reporting.callbacks(
            {
                "gen_ai.agent.id": resources.settings.agent_id,
                "gen_ai.agent.name": resources.definition.name or resources.settings.agent_id,
                "gen_ai.conversation.id": self.session_id,
            }
        )
        rules = (
            [GapRules(resources.gap, resources.toolbox, self.session_id)] if resources.gap else []
        )
        return [*telemetry, *own, self.gateway, *rules, self]

    def watch(self, run: Run) -> None:
        self._run, _overseen[run] = run, self

    async def on_attach(self, run: Run) -> None:
        for note in (*self._resources.notes, *self.problems.values()):
            _tell(run, note)

    async def on_run_end(self, result: dict[str, Any]) -> None:
        run, self._run = self._run, None
        assert run
        try:
            if self._resources.settings.session_store_url:
                store = SessionStore(self._resources.egress, self.session_id)
                saving = store.append(run.messages[self.stored :])
                await self._attempt(run, "Session store", "This turn was not stored.", saving)
            sending = self._resources.reporting.flush()
            await self._attempt(run, "Telemetry", "Spans were not exported.", sending)
        finally:
            if self._then:
                await self._then()

    async def _attempt(self, run: Run, stage: str, otherwise: str, work: Awaitable[None]) -> None:
        try:
            await work
        except EgressError as error:
            self.problems[stage] = f"{otherwise} {error}"
            _tell(run, self.problems[stage])


def _tell(run: Run, note: str) -> None:
    run.add_note(note)
    if not run.gate.attended:
        logger.warning("%s", note)
