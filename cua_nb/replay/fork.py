"""Go back to a step of a recorded run, and go on differently."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cua_nb.actions import Action, BaseAction, parse_action
from cua_nb.agent.agent import AnyModel, ComputerAgent
from cua_nb.agent.run import Run
from cua_nb.computers.computer import Computer
from cua_nb.errors import Mismatch, StopRun, UsageError
from cua_nb.models.base import Model, Reply, Request
from cua_nb.models.conversation import Call, Raw, Result, UserMessage
from cua_nb.replay import matching
from cua_nb.replay.replay import Replayer, outcome, require_computer, start
from cua_nb.trajectory.trajectory import Trajectory

_REMEDY = "Give a computer that is as the recorded run found it."


@dataclass(frozen=True)
class _Change:
    task: str | None
    action: Action | None
    step: bool


class _Forker(Replayer):
    """It hands over only once the whole screen is that of the chosen moment."""

    run: Run

    def __init__(
        self,
        trajectory: Trajectory,
        n: int,
        computer: Computer,
        successor: Model,
        timeout: float | None,
        change: _Change,
    ) -> None:
        super().__init__(trajectory[:n], computer, successor, timeout)
        self._moment = trajectory[n].before if n < len(trajectory) else trajectory[-1].after
        self._cannot = f"The computer cannot be restored to the moment before step {n + 1}."
        self._hidden = trajectory.start.blackout
        self._recorded_task = trajectory.task
        self._change = change

    def _went_wrong(self, problem: StopRun) -> None:
        evidence = problem.evidence if isinstance(problem, Mismatch) else None
        raise Mismatch(f"{self._cannot} {problem} {_REMEDY}", evidence)

    async def _played_all(self) -> None:
        if self._moment:
            timeout = matching.TIMEOUT if self._timeout is None else self._timeout
            what = f"{self._cannot} The screen is not as it was then. {_REMEDY}"
            await matching.expect_whole(self._moment, self._hidden, self._computer, timeout, what)
        if self._change.step:
            await self.run.pause()

    async def _go_on(self, request: Request) -> Reply:
        change, items = self._change, list(request.items)
        later = items[self.position :]
        if change.action and not any(isinstance(i, Result) and not i.stale for i in later):
            return Reply([Call(change.action, raw=Raw("fork", None))])
        if change.task and isinstance(items[0], UserMessage):
            # The replayed steps were for the recorded task; the new one comes after them.
            own = (n for n, i in enumerate(items) if isinstance(i, Result) and not i.stale)
            results = list(own)[: len(self._steps) + bool(change.action)]
            if results:
                items[0] = replace(items[0], text=self._recorded_task)
                items.insert(results[-1] + 1, UserMessage(change.task))
        return await super()._go_on(replace(request, items=items))


async def fork(
    trajectory: Trajectory,
    n: int,
    computer: Computer | None = None,
    *,
    model: AnyModel | None = None,
    task: str | None = None,
    action: BaseAction | Mapping[str, Any] | None = None,
    step: bool = False,
    timeout: float | None = None,
    callbacks: Sequence[object] = (),
    tools: Sequence[Any] = (),
    **options: Any,
) -> Run:
    """Replay the steps before ``trajectory[n]``, check the whole screen, and go on from there.

    If that moment cannot be restored, the run stops and says so; no model is asked.

    Args:
        computer: By default a fresh desktop, which is then ``run.computer``. Of a stopped Lume
            VM, a clone is used.
        model: By default, the recorded one.
        task: A new prompt, given at that moment.
        action: Do this in place of step `n`, before the model goes on.
        step: Pause before each new action, and return at the first pause.
        **options: Other `ComputerAgent` arguments.
    """
    count = len(trajectory)
    if not count or not -count <= n <= count:
        raise UsageError(f"There is no step {n} to fork at: the run has {count}, counted from 0.")
    if computer is None:
        computer = Computer(display=trajectory[0].size)
    computer = require_computer(computer)
    if computer.provider_type == "lume" and computer.state != "running":
        computer = await computer.fresh().run()
    options.setdefault("instructions", trajectory.start.instructions)
    agent = ComputerAgent(model or trajectory.model.removeprefix("replay, then "), tools, **options)
    fields = action.to_dict() if isinstance(action, BaseAction) else action
    change = _Change(task, parse_action(fields) if fields else None, step)
    forker = _Forker(trajectory, n + count if n < 0 else n, computer, agent.model, timeout, change)
    forker.run = start(agent, forker, computer, trajectory, task or trajectory.task, callbacks)
    return await outcome(forker.run, step)
