import pytest

from cua_nb.models.backends.local import Transformers
from cua_nb.models.base import ModelOptions
from cua_nb.models.registry import resolve
from tests.models.asking import SCREEN, ask, calls

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]
SMALL = "HuggingFaceTB/SmolVLM-256M-Instruct"


async def test_a_real_model_sees_the_picture():
    pytest.importorskip("transformers")
    red = SCREEN.image
    red.paste("red", (0, 0, *red.size))
    picture = {"type": "image_url", "image_url": {"url": SCREEN.from_image(red).data_url}}
    content = [picture, {"type": "text", "text": "What colour is this?"}]
    body = {"messages": [{"role": "user", "content": content}], "max_tokens": 12, "temperature": 0}
    news = []
    response = await Transformers(SMALL, ModelOptions()).send(body, news.append)
    assert "red" in response["choices"][0]["message"]["content"].lower()
    assert {progress.kind for progress in news} == {"notice", "reasoning"}


async def test_a_model_too_small_to_act_fails_after_a_few_tries():
    pytest.importorskip("transformers")
    reply = await ask(resolve(f"huggingface-local/{SMALL}", ModelOptions(extra={"max_tokens": 4})))
    assert not calls(reply) and "3 unusable replies" in reply.failure
    assert reply.usage.input_tokens > 0 and reply.usage.cost == 0
