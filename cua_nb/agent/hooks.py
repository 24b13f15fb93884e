"""Call a run's callbacks."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any

from cua_nb.callbacks.base import AsyncCallbackHandler
from cua_nb.errors import CuaError, UsageError

_NAMES = [name for name in vars(AsyncCallbackHandler) if name.startswith("on_")]


class CallbackError(CuaError):
    """A callback raised; the original is its ``__cause__``."""


class Hooks:
    """Holds only the hooks that are overridden, so that unused ones cost nothing."""

    def __init__(self, callbacks: Iterable[object]) -> None:
        self._hooks: dict[str, list[tuple[Callable[..., Any], int]]] = {}
        for callback in callbacks:
            if isinstance(callback, type) or not any(hasattr(callback, name) for name in _NAMES):
                raise UsageError(
                    f"{callback!r} is not a callback. Pass an instance of a subclass of "
                    "AsyncCallbackHandler."
                )
            for name in _NAMES:
                hook, base = getattr(callback, name, None), getattr(AsyncCallbackHandler, name)
                if hook and getattr(hook, "__func__", None) is not base:
                    self._hooks.setdefault(name, []).append((hook, _arity(hook, base)))

    def has(self, name: str) -> bool:
        return name in self._hooks

    async def call(self, name: str, *args: object) -> list[Any]:
        return [returned async for returned in self.each(name, *args)]

    async def each(self, name: str, *args: object) -> AsyncIterator[Any]:
        for hook, arity in self._hooks.get(name, ()):
            yield await _call(hook, args[:arity])

    async def pipe(self, name: str, value: Any) -> Any:
        """Pass a value through each hook. One that returns `None` leaves it as it is."""
        for hook, arity in self._hooks.get(name, ()):
            returned = await _call(hook, (value,)[:arity])
            value = value if returned is None else returned
        return value

    async def call_all(self, name: str, *args: object) -> None:
        """Like `call`, but one hook's error does not keep the others from running."""
        errors = []
        for hook, arity in self._hooks.get(name, ()):
            try:
                await _call(hook, args[:arity])
            except CuaError as error:
                errors.append(error)
        if errors:
            raise errors[0]


async def _call(hook: Callable[..., Any], args: tuple[object, ...]) -> Any:
    try:
        returned = hook(*args)
        return await returned if inspect.isawaitable(returned) else returned
    except CuaError:
        raise
    except Exception as error:
        name = getattr(hook, "__qualname__", hook)
        raise CallbackError(f"The callback {name} raised {error!r}.") from error


def _arity(hook: Callable[..., Any], base: Callable[..., Any]) -> int:
    """How many of the hook's arguments this override takes."""
    offered = list(inspect.signature(base).parameters)[1:]
    for count in range(len(offered), -1, -1):
        try:
            inspect.signature(hook).bind(*offered[:count])
        except TypeError:
            continue
        return count
    raise UsageError(
        f"{hook.__qualname__} takes more arguments than cua_nb gives. "
        f"Write it as {base.__name__}({', '.join(['self', *offered])})."
    )
