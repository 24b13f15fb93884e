"""Choose a provider and check its settings."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from cua_nb.computers.base import Provider
from cua_nb.computers.settings import Settings
from cua_nb.errors import UsageError, did_you_mean, summarise
from cua_nb.redaction import protect

PROVIDERS = {
    "desktop": "cua_nb.computers.desktop.provider:DesktopProvider",
    "vnc": "cua_nb.computers.vnc:VncProvider",
}


def make_provider(provider_type: str, arguments: Mapping[str, Any]) -> Provider:
    if provider_type not in PROVIDERS:
        raise UsageError(
            f"This release has no provider {provider_type!r}."
            f"{did_you_mean(provider_type, PROVIDERS)} Choose from {', '.join(PROVIDERS)}."
        )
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

    kind: type[Provider] = pkgutil.resolve_name(PROVIDERS[provider_type])
    if refused := sorted(settings.changed() - kind.accepts):
        raise UsageError(
            f"The {provider_type} provider cannot honour {', '.join(refused)}. "
            f"Leave that out; it takes {', '.join(sorted(kind.accepts))}."
        )
    return kind(settings)
