"""`ComputerAgent`: a model, a computer and some tools, ready to take tasks."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any

from cua_nb.agent import worker
from cua_nb.agent.gate import Breakpoint
from cua_nb.agent.hooks import Hooks
from cua_nb.agent.messages import from_dicts
from cua_nb.agent.privacy import Blackout
from cua_nb.agent.run import Run
from cua_nb.agent.setup import Setup
from cua_nb.agent.tools import FunctionTool
from cua_nb.callbacks.builtin import BudgetManagerCallback, LoggingCallback, TrajectorySaverCallback
from cua_nb.callbacks.telemetry import OpenTelemetryCallback, configured_telemetry
from cua_nb.computers.computer import Computer, as_computer
from cua_nb.errors import UsageError
from cua_nb.models.base import Model, ModelOptions, Request
from cua_nb.models.conversation import Item, UserMessage, current_task
from cua_nb.models.registry import default_model, resolve
from cua_nb.models.scripted import FunctionModel
from cua_nb.redaction import protect, protect_environment

MAX_TASK = 200_000
"""The most characters in a task."""

Task = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]
AnyModel = str | Model | Callable[[Request], Any]


class ComputerAgent:
    """Runs tasks. Every run is recorded, and each is a new conversation.

    Args:
        model: A name such as ``"anthropic/claude-sonnet-5-5"`` or ``"ocr+literal"``, or a
            `Model`. By default, that of the first vendor whose key is in the environment.
        tools: At most one `Computer`, and any Python functions.
        custom_loop: A `Model`, or a function from a `Request` to a turn, in place of `model`.
        max_retries: How often a failed request is sent again.
        screenshot_delay: The least wait after an action. Settling needs none.
        only_n_most_recent_images: A hard maximum of screenshots in a request.
        instructions: Added to the system prompt.
        trajectory_dir: Keep runs here, instead of in a temporary folder.
        max_trajectory_budget: In USD for each run.
        max_steps: Stop before a run takes more.
        blackout: Regions, as (left, top, right, bottom), that are never sent or stored.
        verbosity: A `logging` level; adds a `LoggingCallback`.
        telemetry_enabled: Export OpenTelemetry spans if ``OTEL_EXPORTER_OTLP_ENDPOINT`` names a
            collector. Without one nothing is sent: cua_nb reports to no one.
        prices: USD per million tokens, under ``input``, ``output`` and optionally ``cached``.
        **model_arguments: For the vendor, such as ``temperature`` and ``max_tokens``; also
            ``dialect``, ``tool_version`` and ``grounder``, as docs/models.md describes.
    """

    def __init__(
        self,
        model: AnyModel | None = None,
        tools: Iterable[Computer | Callable[..., Any]] | Computer | None = None,
        *,
        custom_loop: Model | Callable[[Request], Any] | None = None,
        max_retries: int = 3,
        screenshot_delay: float | None = None,
        only_n_most_recent_images: int | None = None,
        use_prompt_caching: bool = True,
        callbacks: Iterable[object] | None = None,
        instructions: str | None = None,
        trajectory_dir: str | os.PathLike[str] | None = None,
        max_trajectory_budget: float | None = None,
        max_steps: int | None = None,
        blackout: Iterable[Iterable[int]] = (),
        telemetry_enabled: bool = True,
        verbosity: int | None = None,
        api_key: str | None = None,
        api_base: str | None = None,
        trust_remote_code: bool = False,
        prices: Mapping[str, float] | None = None,
        **model_arguments: Any,
    ) -> None:
        _at_least(0, max_retries=max_retries, screenshot_delay=screenshot_delay)
        _at_least(1, only_n_most_recent_images=only_n_most_recent_images, max_steps=max_steps)
        protect(api_key)
        protect_environment()
        options = ModelOptions(
            api_key=api_key,
            api_base=api_base,
            max_retries=max_retries,
            use_prompt_caching=use_prompt_caching,
            trust_remote_code=trust_remote_code,
            prices=prices,
            extra=model_arguments,
        )
        self.model = make_model(custom_loop or model, options)
        self.computer, functions = _sort_tools(
            tools if isinstance(tools, Iterable | None) else [tools]
        )

        self.callbacks = list(callbacks or ())
        if trajectory_dir is not None:
            self.callbacks.append(TrajectorySaverCallback(trajectory_dir))
        if max_trajectory_budget is not None:
            self.callbacks.append(BudgetManagerCallback(max_trajectory_budget))
        if verbosity is not None and not any(
            isinstance(c, LoggingCallback) for c in self.callbacks
        ):
            self.callbacks.append(LoggingCallback(verbosity))
        if telemetry_enabled and not any(
            isinstance(c, OpenTelemetryCallback) for c in self.callbacks
        ):
            self.callbacks += configured_telemetry()
        savers = [c for c in self.callbacks if isinstance(c, TrajectorySaverCallback)]
        self.setup = Setup(
            model=self.model,
            computer=self.computer,
            tools=functions,
            hooks=Hooks(self.callbacks),
            instructions=instructions or "",
            trajectory_dirs=list(dict.fromkeys(saver.path for saver in savers)),
            screenshot_delay=screenshot_delay or 0,
            most_images=only_n_most_recent_images,
            max_steps=max_steps,
            blackout=Blackout(blackout).regions,
        )

    def start(
        self,
        task: Task,
        *,
        step: bool = False,
        breakpoint: Breakpoint | None = None,
        after: Run | None = None,
    ) -> Run:
        """Start a run in the running event loop, and return at once.

        Args:
            task: What to do, or a list of messages.
            step: Pause before every action.
            breakpoint: Pause before each action for which this function is true.
            after: Carry on the conversation of this finished run.
        """
        items, system = _conversation(task)
        return Run(self.setup, items, system, step=step, breakpoint=breakpoint, after=after)

    async def run(self, messages: Task) -> AsyncIterator[dict[str, Any]]:
        """Run a task, yielding ``{"output": [items], "usage": {…}}`` after each turn.

        Nothing more happens until the next result is asked for, so leaving the loop stops the
        run. A failed run raises.
        """
        turns: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()

        async def hand_over(turn: dict[str, Any]) -> None:
            turns.put_nowait(turn)
            await turns.join()

        run = Run(self.setup, *_conversation(messages), on_turn=hand_over)
        run.task.add_done_callback(lambda _: turns.put_nowait(None))
        try:
            while turn := await turns.get():
                yield turn
                turns.task_done()
        finally:
            await run.stop("The caller stopped reading results.")
        if run.exception:
            raise run.exception

    def as_tool(
        self, name: str = "use_computer", description: str = worker.DESCRIPTION
    ) -> Callable[[str], Awaitable[str]]:
        """A tool with which a main agent hands this one a task, and gets back its answer alone."""
        return worker.worker_tool(self.setup, name, description)


def make_model(model: AnyModel | None, options: ModelOptions) -> Model:
    if isinstance(model, Model):
        return model
    if model is None or isinstance(model, str):
        return resolve(default_model() if model is None else model, options)
    if callable(model):
        return FunctionModel(model)
    raise UsageError(f"model must be a name, a Model or a function, not {type(model).__name__}.")


def _conversation(task: Task) -> tuple[list[Item], str]:
    if isinstance(task, str):
        items: list[Item] = [UserMessage(task)]
        system = ""
    elif isinstance(task, Iterable):
        items, system = from_dicts([task] if isinstance(task, Mapping) else task)
    else:
        raise UsageError(f"A task is text or a list of messages, not {type(task).__name__}.")
    text = current_task(items)[0].text
    if not text.strip():
        raise UsageError("The task is empty. Say what the agent should do.")
    if len(text) > MAX_TASK:
        raise UsageError(f"The task has over {MAX_TASK:,} characters. Put its data in a file.")
    return items, system


def _sort_tools(tools: Iterable[object] | None) -> tuple[Computer | None, dict[str, FunctionTool]]:
    computer, functions = None, {}
    for tool in tools or ():
        if found := as_computer(tool):
            if computer:
                raise UsageError("An agent drives one computer. Make an agent for each.")
            computer = found
        elif callable(tool) and not isinstance(tool, type):
            function = tool if isinstance(tool, FunctionTool) else FunctionTool(tool)
            if function.spec.name in functions:
                raise UsageError(f"Two tools are called {function.spec.name}. Rename one.")
            functions[function.spec.name] = function
        else:
            raise UsageError(f"{tool!r} is not a tool. Pass a Computer() or a function.")
    return computer, functions


def _at_least(least: int, **numbers: object) -> None:
    for name, value in numbers.items():
        if value is not None and not (isinstance(value, int | float) and value >= least):
            raise UsageError(f"{name} must be a number, {least} or more, not {value!r}.")
