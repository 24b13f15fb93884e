"""Python functions as tools."""

import asyncio
import functools
import inspect
import json
import re
import typing
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_jsonable_python

from cua_nb.errors import InvalidAction, UsageError, summarise
from cua_nb.models.base import ToolSpec
from cua_nb.redaction import redact
from cua_nb.screen import Screenshot

MAX_OUTPUT = 50_000
"""The most characters of a function's value that a model is sent."""


class FunctionTool:
    """The model sees its name, docstring and annotations, which also check the arguments.

    Args:
        spec: What the model sees instead. The function then gets the arguments as one dict,
            and checks them itself.
    """

    def __init__(self, function: Callable[..., Any], spec: ToolSpec | None = None) -> None:
        self._function = function
        self._arguments: type[BaseModel] | None = None
        self.spec = spec or self._read_signature()

    async def __call__(self, arguments: dict[str, Any]) -> str | Screenshot:
        """A plain function runs in a thread, so that Stop works while it does."""
        call = self._bind(arguments)
        value = call() if inspect.iscoroutinefunction(call) else await asyncio.to_thread(call)
        value = await value if inspect.isawaitable(value) else value
        if isinstance(value, Screenshot):
            return value
        if not isinstance(value, str):
            value = json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False)
        text = redact(value)  # Before the cut, which could leave half a key.
        if len(text) > MAX_OUTPUT:
            return f"{text[:MAX_OUTPUT]}\n[{len(text) - MAX_OUTPUT:,} more characters left out]"
        return text

    def _read_signature(self) -> ToolSpec:
        function = self._function
        name = getattr(function, "__name__", "")
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) or name == "computer":
            raise UsageError(
                f"{function!r} cannot be a tool: define it with def, under a name of up to 64 "
                "ASCII letters, digits and underscores other than 'computer'."
            )
        try:
            self._arguments = _arguments_model(function)
            schema = self._arguments.model_json_schema()
        except (PydanticUserError, NameError, ValueError) as error:
            raise UsageError(
                f"The tool {name} needs parameters that JSON can express: "
                f"{str(error).splitlines()[0]}"
            ) from None
        return ToolSpec(name, inspect.getdoc(function) or "", schema)

    def _bind(self, arguments: dict[str, Any]) -> Callable[[], Any]:
        if self._arguments is None:
            return functools.partial(self._function, arguments)
        try:
            checked = self._arguments.model_validate(arguments)
        except ValidationError as error:
            raise InvalidAction(f"Invalid arguments: {summarise(error)}.") from None
        fields = self._arguments.model_fields
        given = {
            str(fields[name].alias): getattr(checked, name) for name in checked.model_fields_set
        }
        return functools.partial(self._function, **given)


def _arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    """Fields go by alias, so that a parameter may have any name, such as ``json`` or ``_id``."""
    hints = typing.get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for position, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise ValueError(f"{name} is positional-only")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[f"p{position}"] = hints.get(name, Any), Field(default, alias=name)
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)
