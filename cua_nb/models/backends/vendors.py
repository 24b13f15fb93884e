"""Vendors' keys, and their current and retired models."""

import os
from typing import NamedTuple

from cua_nb.errors import ModelError
from cua_nb.redaction import protect, protect_environment


class Vendor(NamedTuple):
    """The environment variables for its key and its address, and its model for computer use."""

    keys: tuple[str, ...]
    bases: tuple[str, ...]
    current: str | None = None


VENDORS = {
    "anthropic": Vendor(
        ("ANTHROPIC_API_KEY",),
        ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        "anthropic/claude-sonnet-5-5",
    ),
    "openai": Vendor(
        ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE"), "openai/gpt-6.1-sol"
    ),
    "gemini": Vendor(
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"), ("GEMINI_API_BASE",), "gemini/gemini-3.8-flash"
    ),
    "openrouter": Vendor(("OPENROUTER_API_KEY",), ("OPENROUTER_API_BASE",)),
}


def from_environment(names: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def credentials(model: str, key: str | None, base: str | None) -> dict[str, str]:
    """litellm's ``api_key`` and ``api_base``. For other providers it finds its own."""
    protect_environment()
    key = (key or "").strip()
    if vendor := VENDORS.get(model.partition("/")[0]):
        base = base or from_environment(vendor.bases)
        # One's own server may need no key, but litellm wants something.
        key = key or from_environment(vendor.keys) or ("none" if base else "")
        if not key:
            raise ModelError(
                f"{model} needs an API key. Set {vendor.keys[0]} in the environment or pass "
                "api_key=. The model ocr+literal needs none."
            )
    protect(key)
    return {name: value for name, value in (("api_key", key), ("api_base", base)) if value}
