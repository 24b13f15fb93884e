"""From a model's name to the model."""

import re
from collections.abc import Mapping
from dataclasses import replace

from cua_nb.errors import UsageError, did_you_mean
from cua_nb.models.backends.base import Backend
from cua_nb.models.backends.local import Mlx, Transformers
from cua_nb.models.backends.remote import Remote
from cua_nb.models.backends.vendors import VENDORS, from_environment
from cua_nb.models.base import Model, ModelOptions
from cua_nb.models.dialects.anthropic import Anthropic
from cua_nb.models.dialects.base import Dialect
from cua_nb.models.dialects.chat import Functions
from cua_nb.models.dialects.gemini import Gemini
from cua_nb.models.dialects.openai import OpenAI
from cua_nb.models.dialects.qwen import Qwen
from cua_nb.models.dialects.text import JsonText, Text
from cua_nb.models.dialects.uitars import UiTars
from cua_nb.models.grounding.base import Grounder
from cua_nb.models.grounding.composed import Composed
from cua_nb.models.grounding.moondream import Moondream
from cua_nb.models.grounding.ocr.grounder import OcrGrounder
from cua_nb.models.grounding.omniparser import OmniParser
from cua_nb.models.grounding.pointing import ModelGrounder
from cua_nb.models.human import HumanModel, HumanPlanner
from cua_nb.models.literal.model import LiteralModel
from cua_nb.models.options import check

DIALECTS: dict[str, tuple[str, type[Dialect]]] = {
    "anthropic": (r"^anthropic/", Anthropic),
    "uitars": (r"ui-?tars", UiTars),
    "qwen": (r"qwen", Qwen),
    "openai": (r"^openai/(computer-use-preview|gpt-5\.([4-9]|\d\d)|gpt-([6-9]|\d\d))", OpenAI),
    "gemini": (r"^gemini/gemini-(2\.5-computer-use|[3-9])", Gemini),
    "json": (r"^(ollama|ollama_chat|huggingface-local|mlx)/", JsonText),
    "functions": (r"", Functions),
}
"""By the name that ``dialect=`` takes. The first whose pattern fits a model is its default."""

_LOCAL = {"huggingface-local": Transformers, "mlx": Mlx}
_PROVIDERS = {"claude-": "anthropic", "gpt-|computer-use-": "openai", "gemini-": "gemini"}
_GROUNDERS = ("ocr", "moondream3", "omniparser")
_GROUNDER_OPTIONS = {"api_key", "api_base", "prices"}


def default_model() -> str:
    """The model for a user who names none."""
    usable = (vendor.current for vendor in VENDORS.values() if from_environment(vendor.keys))
    return next(filter(None, usable), "ocr+literal")


def resolve(name: str, options: ModelOptions) -> Model:
    """Quick, and imports nothing heavy: that waits for `Model.prepare`, as does the key's check."""
    check(options)
    first, plus, planner = (part.strip() for part in name.partition("+"))
    extra = dict(options.extra)
    given = extra.pop("grounder", {})
    options = replace(options, extra=extra)
    if not plus:
        return HumanModel() if first.lower() == HumanModel.name else _dialect(first, options)
    if planner.lower() in ("literal", HumanModel.name):
        grounder = _grounder(first, options, given)
        return LiteralModel(grounder) if planner.lower() == "literal" else HumanPlanner(grounder)
    model = _dialect(planner, options, planning=True)
    # The options are the planner's. Its key must not go to another vendor.
    shared = replace(options, extra={}, prices=None)
    if _qualified(first).partition("/")[0] != model.name.partition("/")[0]:
        shared = replace(shared, api_key=None, api_base=None)
    return Composed(_grounder(first, shared, given), model)


def _grounder(name: str, options: ModelOptions, given: object) -> Grounder:
    if not isinstance(given, Mapping):
        raise UsageError('grounder= takes the grounder\'s options, such as {"api_base": "…"}.')
    if "api_base" in given:
        options = replace(options, api_key=None)
    extra = {key: value for key, value in given.items() if key not in _GROUNDER_OPTIONS}
    options = replace(options, **{key: given[key] for key in given.keys() & _GROUNDER_OPTIONS})
    options = replace(options, extra={**options.extra, **extra})
    check(options)
    match name.lower():
        case "ocr":
            return OcrGrounder()
        case "moondream3":
            return Moondream(options)
        case "omniparser":
            return OmniParser()
    return ModelGrounder(_dialect(name, options))


def _dialect(name: str, options: ModelOptions, planning: bool = False) -> Dialect:
    name, extra = _qualified(name), dict(options.extra)
    provider, _, model = name.partition("/")
    if not (provider and model) or provider == "human" or "+" in name:
        raise UsageError(_unknown(name))
    fitting = (key for key, (pattern, _) in DIALECTS.items() if re.search(pattern, name, re.I))
    chosen = extra.pop("dialect", None) or next(fitting)
    if chosen not in DIALECTS:
        raise UsageError(f"dialect must be one of {', '.join(DIALECTS)}, not {chosen!r}.")
    kind = DIALECTS[chosen][1]
    kind = JsonText if planning and kind is UiTars else kind  # Its own format has no functions.
    options = replace(options, extra=extra)
    if provider in _LOCAL and not issubclass(kind, Text):
        raise UsageError(f"A {provider}/ model writes text: use dialect uitars, qwen or json.")
    local = _LOCAL.get(provider)
    backend: Backend = local(model, options) if local else Remote(name, kind.route, options)
    return kind(name, backend, options)


def _qualified(name: str) -> str:
    """With its provider. Without one, litellm would send a Gemini model to Vertex."""
    if "/" not in name:
        name = next((f"{to}/{name}" for of, to in _PROVIDERS.items() if re.match(of, name)), name)
    return name + "-10-2025" if name == "gemini/gemini-2.5-computer-use-preview" else name


def _unknown(name: str) -> str:
    if name.lower() in _GROUNDERS:
        return f"{name} only finds things. Add a planner, as in {name}+openai/gpt-6.1-sol."
    hint = did_you_mean(name, [*_GROUNDERS, "ocr+literal", HumanModel.name])
    return (
        f"Unknown model {name!r}.{hint} Write provider/model, as in anthropic/claude-sonnet-5-5, "
        "or grounder+planner, as in ocr+literal."
    )
