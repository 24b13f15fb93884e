"""An agent as another agent's tool."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from cua_nb.agent.run import Run
from cua_nb.agent.setup import Setup
from cua_nb.errors import CuaError
from cua_nb.models.conversation import UserMessage

DESCRIPTION = (
    "Have an assistant do a task on a computer, with the mouse and keyboard. Describe the whole "
    "task: it knows nothing of this conversation. Returns its answer."
)


def worker_tool(setup: Setup, name: str, description: str) -> Callable[[str], Awaitable[str]]:
    async def work(task: str) -> str:
        main = Run.current()
        folders = setup.trajectory_dirs or (main.setup.trajectory_dirs if main else ())
        run = Run(replace(setup, trajectory_dirs=folders), [UserMessage(task)], main=main)
        try:
            if main:
                run.add_note(f"Worker for step {len(main.trajectory) + 1} of the run above.")
                await main.setup.hooks.call("on_worker", run)
            await run
        finally:
            await run.stop("The main run ended.")
            if main:
                main.usage += run.usage
        if run.status != "completed":
            raise CuaError(f"The worker {run.status}: {run.error}")
        return run.answer or ""

    work.__name__, work.__doc__ = name, description
    return work
