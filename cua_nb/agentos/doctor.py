"""Run one real turn, and say which stages work."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

from cua_nb.agent.run import Run
from cua_nb.agentos.agent import ComputerAgent
from cua_nb.agentos.egress import EgressError
from cua_nb.agentos.oversight import Oversight
from cua_nb.agentos.sessions import SessionStore
from cua_nb.callbacks.guardrails import GuardrailsCallback
from cua_nb.computers.doctor import Check
from cua_nb.errors import CuaError

TASK = 'This is a connection test. Call Glob once with the pattern "no-such-file", then say OK.'


async def check_agentos(**settings: Any) -> AsyncIterator[Check]:
    """A result for each stage, up to the first failure that the later ones depend on.

    The turn may call only ``Glob``. It costs a few model requests, and is stored as a session.

    Args:
        **settings: As for `ComputerAgent`.
    """
    harmless = GuardrailsCallback(allowed_actions=["Glob"])
    try:
        agent = ComputerAgent(callbacks=[harmless], max_steps=3, **settings)
    except CuaError as error:
        yield _failed("Settings", str(error))
        return
    yield _passed("Settings", f"Agent {agent.settings.agent_id}, {agent.settings.engine}")
    async with contextlib.aclosing(agent):
        try:
            resources, problem = await agent.load(), ""
        except CuaError as error:
            resources, problem = None, str(error)
        for name, finding in agent.findings.items():
            yield _failed(name, problem) if finding is None else _passed(name, finding)
        if resources is None:
            return
        run = await (await agent.start(TASK))
        for check in _turn(run):
            yield check
        if resources.settings.session_store_url and run.trajectory.task:
            yield await _session(run, SessionStore(resources.egress, agent.session_id))
        if resources.settings.telemetry_url:
            problem = Oversight.of(run).problems.get("Telemetry", "")
            yield _failed("Telemetry", problem) if problem else _passed("Telemetry", "Spans sent")


def _turn(run: Run) -> Iterator[Check]:
    outcomes = Oversight.of(run).gateway.outcomes
    if not run.trajectory.task:
        yield _failed("Message check", run.error or "")
        return
    yield _passed("Message check", "The gateway gave a verdict")
    if run.status == "failed" or (run.status == "stopped" and not len(run.trajectory)):
        yield _failed("Model", run.error or "")
        return
    yield _passed("Model", f"{run.model.name} used {run.usage.total_tokens:,} tokens")
    if "tool-input" not in outcomes:
        yield _failed(
            "Tool check", "The model did not call Glob, so nothing was checked. Try again."
        )
    elif outcomes["tool-input"]:
        yield _failed("Tool check", outcomes["tool-input"])
    else:
        yield _passed("Tool check", "The gateway gave a verdict")


async def _session(run: Run, store: SessionStore) -> Check:
    if problem := Oversight.of(run).problems.get("Session store"):
        return _failed("Session store", problem)
    try:
        messages = await store.load()
    except EgressError as error:
        return _failed("Session store", str(error))
    if not messages:
        return _failed("Session store", "It took the turn, and does not give it back.")
    return _passed("Session store", f"{len(messages)} entries stored and read back")


def _passed(name: str, detail: str) -> Check:
    return Check(name, True, detail, "", True)


def _failed(name: str, message: str) -> Check:
    return Check(name, False, "Failed.", message, True)
