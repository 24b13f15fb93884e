"""From a model's name to the model."""

from cua_nb.errors import UsageError
from cua_nb.models.base import Model, ModelOptions


def default_model() -> str:
    """The model for a user who names none."""
    return "ocr+literal"


def resolve(name: str, options: ModelOptions) -> Model:
    """Quick, and imports nothing heavy: that waits for `Model.prepare`."""
    raise UsageError(f"Unknown model {name!r}.")
