"""From a model's name to the model."""

from cua_nb.errors import UsageError
from cua_nb.models.base import Model, ModelOptions
from cua_nb.models.grounding.ocr.grounder import OcrGrounder
from cua_nb.models.human import HumanModel, HumanPlanner
from cua_nb.models.literal.model import LiteralModel


def default_model() -> str:
    """The model for a user who names none."""
    return "ocr+literal"


def resolve(name: str, options: ModelOptions) -> Model:
    """Quick, and imports nothing heavy: that waits for `Model.prepare`."""
    if name == "ocr+literal":
        return LiteralModel(OcrGrounder())
    if name == "human/human":
        return HumanModel()
    if name == "ocr+human/human":
        return HumanPlanner(OcrGrounder())
    raise UsageError(f"Unknown model {name!r}.")
