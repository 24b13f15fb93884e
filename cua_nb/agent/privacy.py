"""What a run keeps from its model and its record: secrets, and parts of the screen."""

from collections.abc import Iterable

from cua_nb.actions import Action, Type
from cua_nb.errors import InvalidAction, UsageError
from cua_nb.redaction import PLACEHOLDER, Secret
from cua_nb.screen import Rect, Screenshot


class Secrets:
    """The secrets that the user has given to one conversation. No other can be typed."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._given)

    def grant(self, text: str) -> None:
        self._given.update(PLACEHOLDER.findall(text))

    def used_by(self, action: Action) -> list[Secret]:
        found = []
        for name in PLACEHOLDER.findall(action.text) if isinstance(action, Type) else ():
            if name not in self._given or not (secret := Secret.named(name)):
                raise InvalidAction(
                    f"This task has no secret {name!r}. The user must make it, with "
                    f"Secret(…, name={name!r}), and name it in the task."
                )
            found.append(secret)
        return found

    def question(self, action: Action) -> str | None:
        names = [secret.name for secret in self.used_by(action) if secret.confirm]
        listed = " and ".join(map(repr, dict.fromkeys(names)))
        return f"This types the secret {listed}. Is the right field focused?" if names else None

    def revealed(self, action: Action) -> Action:
        values = {secret.name: secret.reveal() for secret in self.used_by(action)}
        if not values:
            return action
        return Type(text=PLACEHOLDER.sub(lambda match: values[match[1]], action["text"]))


def parse_regions(argument: str, regions: Iterable[Iterable[int]]) -> tuple[Rect, ...]:
    try:
        parsed = tuple(Rect(*map(int, region)) for region in regions)
        if all(0 <= r.left < r.right and 0 <= r.top < r.bottom for r in parsed):
            return parsed
    except (TypeError, ValueError):
        pass
    raise UsageError(f"{argument} takes a list of (left, top, right, bottom), in pixels.")


class Blackout:
    """Paints regions of a screenshot black."""

    def __init__(self, regions: Iterable[Iterable[int]] = ()) -> None:
        self.regions = parse_regions("blackout", regions)
        self._last: tuple[Screenshot, Screenshot] | None = None

    def __call__(self, shot: Screenshot) -> Screenshot:
        if not self.regions:
            return shot
        if self._last is None or shot not in self._last:
            pixels = shot.pixels.copy()
            for region in self.regions:
                pixels[region.slices] = 0
            self._last = shot, Screenshot(pixels)
        return self._last[1]
