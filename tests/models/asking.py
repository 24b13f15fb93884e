"""Ask a model for a turn without a computer or a loop."""

from PIL import Image

from cua_nb.models import Call, Request, Result, UserMessage
from cua_nb.models.base import ModelOptions
from cua_nb.models.registry import resolve
from cua_nb.screen import Screenshot

SCREEN = Screenshot.from_image(Image.new("RGB", (1024, 768), "white")).compact()


def model_at(vendor, name, **options):
    known = {key: options.pop(key) for key in [*options] if key in ModelOptions.__annotations__}
    return resolve(name, ModelOptions(**vendor.options, **known, extra=options))


async def ask(model, *history, screen=SCREEN, task="Do it.", **fields):
    await model.prepare()
    return await model.reply(Request([UserMessage(task, screen), *history], screen, **fields))


def calls(reply):
    return [item for item in reply.items if isinstance(item, Call)]


def answered(reply, screenshot=SCREEN, **fields):
    """The reply's items, and a result for each call."""
    return [*reply.items, *(Result(c.id, screenshot=screenshot, **fields) for c in calls(reply))]
