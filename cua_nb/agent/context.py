"""The conversation that a model is sent, with a bounded number of screenshots."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from cua_nb.actions import Zoom
from cua_nb.models.conversation import Call, Item, Result, UserMessage
from cua_nb.screen import Screenshot

_MOST_IMAGES = 20
_MOST_BYTES = 3_000_000
_KEPT_IMAGES = 3


class Context:
    """Old screenshots go in batches, because each removal spoils the vendor's cache from there.

    Args:
        most_images: A hard maximum, in place of the default bounds.

    Attributes:
        pruned: A screenshot has been removed at some time.
    """

    def __init__(self, most_images: int | None = None, pruned: bool = False) -> None:
        self.items: list[Item] = []
        self.pruned = pruned
        self._most_images = most_images
        self._pictured: deque[tuple[int, int]] = deque()  # Each picture's position and bytes.
        self._unanswered: dict[str, Call] = {}
        self._shown: tuple[int, Screenshot | None] = -1, None

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            call = None
            if isinstance(item, UserMessage):
                self.answer_open_calls("Not executed.")
            elif isinstance(item, Call):
                self._unanswered[item.id] = item
            elif isinstance(item, Result):
                call = self._unanswered.pop(item.call_id, None)
            if isinstance(item, UserMessage | Result) and item.screenshot:
                shot = item.screenshot.compact()
                item = replace(item, screenshot=shot)
                self._pictured.append((len(self.items), len(shot.png)))
                if not (call and isinstance(call.action, Zoom)):
                    self._shown = len(self.items), shot
            self.items.append(item)
        self._prune()

    def answer_open_calls(self, why: str) -> None:
        """Vendors refuse a conversation in which a call has no result."""
        self.extend([Result(call_id, why, error=True) for call_id in self._unanswered])

    def add_picture(self, caption: str, picture: Screenshot) -> None:
        """One that is pruned like a screenshot, but says nothing about the screen."""
        shown = self._shown
        self.extend([UserMessage(caption, picture, aside=True)])
        self._shown = shown

    def show(self, screen: Screenshot) -> None:
        """Make `screen` the newest picture of the whole screen."""
        position, shown = self._shown
        last = self.items[-1]
        new_task = isinstance(last, UserMessage) and not last.aside
        if shown and shown.png == screen.png and not new_task:
            return
        if isinstance(last, UserMessage | Result) and (new_task or position == len(self.items) - 1):
            self.items.pop()
            if last.screenshot:
                self._pictured.pop()
            self.extend([replace(last, screenshot=screen)])
        else:
            self.extend([UserMessage("The screen now:", screen, aside=True)])

    def _prune(self) -> None:
        if self._most_images is not None:
            keep = self._most_images
        elif len(self._pictured) > _MOST_IMAGES or sum(n for _, n in self._pictured) > _MOST_BYTES:
            keep = _KEPT_IMAGES
        else:
            return
        while len(self._pictured) > keep:
            position, _ = self._pictured.popleft()
            item = self.items[position]
            assert isinstance(item, UserMessage | Result)
            self.items[position] = replace(item, screenshot=None)
            self.pruned = True
