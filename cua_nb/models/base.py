"""The seam between the agent's loop and any model."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from cua_nb.models.conversation import Item, Output
from cua_nb.models.questions import Answer, Question
from cua_nb.screen import Screenshot
from cua_nb.usage import Usage


class ToolSpec(NamedTuple):
    """A Python function as the model sees it; `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class Progress(NamedTuple):
    """News while a model works. Each replaces the one before it.

    ``reasoning`` carries all the text so far; ``notice`` is a line such as a retry's countdown.
    """

    kind: Literal["reasoning", "notice"]
    text: str


Report = Callable[[Progress], None]
Json = dict[str, Any]


def ignore_progress(progress: Progress) -> None:
    """For callers with nowhere to show it."""


@dataclass(frozen=True)
class Request:
    """Everything a model may use for one turn.

    Attributes:
        items: The conversation, with old screenshots already pruned.
        screen: The whole screen now, or `None` when the agent has no computer.
        instructions: The system prompt: what the computer is, then the user's instructions.
        pruned: A screenshot that an earlier request held is gone from `items`.
        os_type: ``linux``, ``macos`` or ``windows``.
        report: Shows progress. Safe on any thread.
        locating: The model serves as a grounder, and only one click is wanted.
        ask_person: Puts a question to whoever is watching; `None` when nobody is.
    """

    items: Sequence[Item]
    screen: Screenshot | None
    instructions: str = ""
    tools: Sequence[ToolSpec] = ()
    pruned: bool = False
    os_type: str = "linux"
    report: Report = ignore_progress
    ask_person: Callable[[Question], Awaitable[Answer]] | None = None
    locating: bool = False


class Exchange(NamedTuple):
    """One request body and its reply, as JSON, without keys or headers. Never changed later."""

    request: dict[str, Any]
    response: Any


@dataclass(frozen=True)
class Reply:
    """One turn. With no `Call` in `items` the run ends, and the messages are its answer.

    Attributes:
        usage: Everything this turn used, including replies that the model threw away.
        failure: Why the run fails here: a refusal, or a task that the model gives up on.
        seen: The picture that the model really got, when it is not the request's screen.
    """

    items: Sequence[Output] = ()
    usage: Usage = field(default_factory=Usage)
    failure: str | None = None
    seen: Screenshot | None = None
    exchanges: Sequence[Exchange] = ()


@dataclass(frozen=True)
class ModelOptions:
    """The settings that `ComputerAgent` passes to a model named by a string.

    Attributes:
        prices: USD per million tokens, under ``input``, ``output`` and optionally ``cached``.
        extra: Further arguments for the vendor, such as ``temperature`` and ``max_tokens``.
    """

    api_key: str | None = field(default=None, repr=False)
    api_base: str | None = None
    max_retries: int = 3
    use_prompt_caching: bool = True
    trust_remote_code: bool = False
    prices: Mapping[str, float] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)


class Model(ABC):
    """Decides what to do next.

    A reply must follow from its request alone: the loop drops replies about a stale screen and
    asks again, and several runs may share one model.

    Attributes:
        name: Shown in the cell and stored in the trajectory.
        note: One sentence that the cell shows beside the name.
        free: Its replies never cost money, so it runs even on a budget of 0.
    """

    name: str = "custom"
    note: str = ""
    free: bool = False

    async def prepare(self, report: Report = ignore_progress) -> None:  # noqa: B027
        """Check keys and load what is slow, off the event loop. Called before every run."""

    @property
    def priced(self) -> bool:
        """Whether replies will have a known cost. Valid after `prepare`."""
        return True

    @abstractmethod
    async def reply(self, request: Request) -> Reply:
        """Take one turn. Raises `ModelError` when the model cannot be asked."""
