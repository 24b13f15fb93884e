"""Choose a provider and check its settings."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from cua_nb.computers.base import Provider
from cua_nb.computers.browser import requirements as browser
from cua_nb.computers.desktop import requirements as desktop
from cua_nb.computers.settings import Settings
from cua_nb.errors import UsageError, did_you_mean, summarise
from cua_nb.redaction import protect

PROVIDERS = {
    "desktop": "desktop.provider:DesktopProvider",
    "browser": "browser.provider:BrowserProvider",
    "vnc": "vnc:VncProvider",
    "docker": "docker:DockerProvider",
    "lume": "lume.provider:LumeProvider",
    "winsandbox": "winsandbox:WindowsSandboxProvider",
    "cloud": "server.provider:CloudProvider",
    "server": "server.provider:HostServerProvider",
}


def default_provider() -> str:
    """The desktop; or the browser, where bubblewrap cannot run and a browser can."""
    if not desktop.sandbox_failure():
        return "desktop"
    usable = browser.has_playwright() and browser.find_browser()
    return "browser" if usable or not desktop.ON_LINUX else "desktop"


def make_provider(provider_type: str | None, arguments: Mapping[str, Any]) -> tuple[str, Provider]:
    """Returns the type that was settled on, too."""
    asked = None if provider_type is None else _known(provider_type)
    settings = _parse(arguments)
    chosen = "server" if settings.use_host_computer_server else asked or default_provider()
    kind: type[Provider] = pkgutil.resolve_name(f"cua_nb.computers.{PROVIDERS[chosen]}")
    if refused := sorted(settings.changed() - kind.accepts):
        why = " (the desktop cannot run here; see `%cua doctor`)" * (chosen == "browser" != asked)
        raise UsageError(
            f"The {chosen} provider{why} cannot honour {', '.join(refused)}. "
            f"Leave that out; it takes {', '.join(sorted(kind.accepts))}."
        )
    provider = kind(settings)
    provider.stands_in = chosen == "browser" != asked
    return chosen, provider


def _known(provider_type: str) -> str:
    # cua-computer's own names come as members of an enumeration.
    name = str(getattr(provider_type, "value", provider_type)).strip().lower()
    if name not in PROVIDERS:
        raise UsageError(
            f"There is no provider {name!r}.{did_you_mean(name, PROVIDERS)} "
            f"Choose from {', '.join(PROVIDERS)}."
        )
    return name


def _parse(arguments: Mapping[str, Any]) -> Settings:
    for name in arguments.keys() - Settings.model_fields.keys():
        raise UsageError(
            f"Computer has no argument {name!r}.{did_you_mean(name, Settings.model_fields)}"
        )
    try:
        settings = Settings(**{key: value for key, value in arguments.items() if value is not None})
    except ValidationError as error:
        raise UsageError(f"Computer cannot use {summarise(error)}.") from None
    for secret in (settings.password, settings.api_key):
        protect(secret.get_secret_value() if secret else None)
    return settings
