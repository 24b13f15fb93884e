"""The arguments of `Computer`, checked once."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from cua_nb.errors import UsageError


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


def _megabytes(value: object) -> object:
    if match := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([MG])i?B?\s*", str(value), re.IGNORECASE):
        return f"{round(float(match[1]) * (1024 if match[2] in 'gG' else 1))}MB"
    raise ValueError('write it with a unit, such as "8GB" or "512MB"')


def _url(value: str) -> str:
    if not re.fullmatch(r"(http|ws)s?://[^\s@?#/]+(/[^\s?#]*)?", value):
        raise ValueError('write it as "https://HOST:PORT", with no key or query in it')
    return re.sub(r"/(ws|cmd)?$", "", re.sub("^ws", "http", value))


Seconds = Annotated[float, Field(gt=0)]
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
    memory: Annotated[str, BeforeValidator(_megabytes)] | None = None
    cpu: Annotated[int, Field(ge=1)] | None = None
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
    experiments: tuple[Literal["app-use"], ...] = ()
    url: Annotated[str, AfterValidator(_url)] | None = None
    connect_timeout: Seconds = 30
    command_timeout: Seconds = 60
    start_timeout: Seconds = 300
    screenshot_scale: Annotated[float, Field(ge=0.1, le=1)] = 1
    max_screenshot_bytes: Annotated[int, Field(ge=1)] = 10 << 20
    pointer_space: Size | None = None
    browser_path: HostPath | None = None
    allow_unsandboxed: bool = False

    @property
    def reach(self) -> str:
        """`network` in words."""
        return {False: "offline", True: "online", "host": "host network"}[self.network]

    def make_storage(self) -> Path | None:
        """The `storage` folder, made if need be."""
        try:
            if self.storage:
                self.storage.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"storage must be a folder that you can write: {error}") from None
        return self.storage

    def shared_folders(self) -> dict[str, Path]:
        """Each shared directory, by the name that it has on the computer."""
        named: dict[str, Path] = {}
        for folder in self.shared_directories:
            if not folder.is_dir():
                raise UsageError(f"shared_directories: {folder} is not a folder. Create it first.")
            if named.setdefault(folder.name or "root", folder) != folder:
                raise UsageError(
                    f"shared_directories: two folders are called {folder.name!r}, and would have "
                    "one name on the computer. Share a parent of one of them instead."
                )
        return named

    def given(self) -> dict[str, Any]:
        """The fields that the user named, even if with their default value."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def changed(self) -> set[str]:
        """The fields that differ from their defaults."""
        fields = type(self).model_fields
        return {name for name in fields if getattr(self, name) != fields[name].default}
