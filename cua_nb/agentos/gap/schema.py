"""What the YAML files of a GAP folder may hold."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _word(value: object) -> object:
    """YAML reads a bare ``no`` or ``yes`` as a boolean."""
    return {True: "always", False: "none"}[value] if isinstance(value, bool) else str(value).lower()


class Section(BaseModel):
    """Keys are read in any letter case, and one without a value counts as absent."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            raise ValueError("must be lines of the form key: value")
        return {
            str(key).strip().lower().replace("-", "_"): value
            for key, value in fields.items()
            if value is not None
        }

    def unread(self) -> Iterator[str]:
        """The dotted names of the keys that have a value and no meaning here."""
        for name, value in self:
            if isinstance(value, Section):
                yield from (f"{name}.{inner}" for inner in value.unread())
            elif value and name not in type(self).model_fields:
                yield name


class Model(Section):
    preferred: str = ""


class Runtime(Section):
    max_turns: Annotated[int, Field(ge=1)] | None = None
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None


class Supervision(Section):
    human_in_the_loop: Annotated[
        Literal["always", "destructive", "advisory", "none", "never"], BeforeValidator(_word)
    ] = "none"


class Compliance(Section):
    supervision: Supervision = Field(default_factory=Supervision)


class Manifest(Section):
    """``agent.yaml``."""

    name: str
    description: str = ""
    model: Model = Field(default_factory=Model)
    runtime: Runtime = Field(default_factory=Runtime)
    compliance: Compliance = Field(default_factory=Compliance)
    tools: list[str] = Field(default_factory=list)
    skills: list[str] = Field(default_factory=list)


class Command(Section):
    command: Annotated[str, Field(min_length=1)]
    timeout_ms: Annotated[float, Field(gt=0)] = 30_000


class Script(Command):
    args: list[str] = Field(default_factory=list)
    cwd: str = "."
    env: dict[str, str] = Field(default_factory=dict)


class Implementation(Section):
    builtin: str | None = None
    script: Script | None = None


class Tool(Section):
    """``tools/NAME.yaml``."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    implementation: Implementation


class Hook(Command):
    matcher: Annotated[
        re.Pattern[str], BeforeValidator(lambda value: ".*" if value in ("", "*") else value)
    ] = re.compile(".*")


class Hooks(Section):
    """``hooks/hooks.yaml``."""

    pretooluse: list[Hook] = Field(default_factory=list)
    posttooluse: list[Hook] = Field(default_factory=list)


class SkillHeader(Section):
    """The front matter of ``skills/NAME/SKILL.md``."""

    name: str = ""
    description: str = ""
