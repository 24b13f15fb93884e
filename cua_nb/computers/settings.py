"""The arguments of `Computer`, checked once."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr


def _size(value: object) -> object:
    if isinstance(value, dict):
        return value.get("width"), value.get("height")
    if not isinstance(value, str):
        return value
    if match := re.fullmatch(r"\s*(\d+)\s*[x×]\s*(\d+)\s*", value, re.IGNORECASE):
        return match.groups()
    raise ValueError('write it as WIDTHxHEIGHT, such as "1280x800"')


def _sane_size(size: tuple[int, int]) -> tuple[int, int]:
    if not all(320 <= side <= 8192 for side in size):
        raise ValueError("each side must be from 320 to 8192 pixels")
    return size


def _network(value: object) -> object:
    if value not in (True, False, "host"):
        raise ValueError('use False, True or "host"')
    return value


HostPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Size = Annotated[tuple[int, int], BeforeValidator(_size), AfterValidator(_sane_size)]


class Settings(BaseModel):
    """Each provider names the fields that it honours in `Provider.accepts`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    name: str | None = None
    display: Size = (1024, 768)
    os_type: Annotated[
        Literal["linux", "macos", "windows"], BeforeValidator(lambda name: str(name).lower())
    ] = "linux"
    memory: str | None = None
    cpu: str | int | None = None
    image: str | None = None
    storage: HostPath | None = None
    ephemeral: bool = False
    shared_directories: Annotated[
        tuple[HostPath, ...],
        BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value),
    ] = ()
    network: Annotated[bool | Literal["host"], BeforeValidator(_network)] = False
    host: str = "localhost"
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    api_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    password: SecretStr | None = None
    api_key: SecretStr | None = None
    use_host_computer_server: bool = False
    experiments: tuple[str, ...] = ()

    def changed(self) -> set[str]:
        """The fields that differ from their defaults."""
        fields = type(self).model_fields
        return {name for name in fields if getattr(self, name) != fields[name].default}
