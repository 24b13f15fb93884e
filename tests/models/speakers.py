"""How each kind of model would ask for a click, a scroll down and some typing."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.standins import anthropic, gemini, openai, others
from tests.standins.server import picture_sizes


class Speaker(NamedTuple):
    """`click` and `scroll` take a point in the model's units. Each scroll is about 500 pixels."""

    model: str
    stand_in: type
    click: Callable
    scroll: Callable
    type: Callable
    done: str = "Done."
    grid: bool = False
    cut_off: str = "length"

    def aimed(self, ask, point, screen):
        """A reply that aims at a screen pixel, as well as the picture that was sent allows."""

        def reply(body):
            extent = (1000, 1000) if self.grid else picture_sizes(body)[-1]
            return ask(*(round(p * e / s) for p, e, s in zip(point, extent, screen, strict=True)))

        return reply


def _claude(model):
    down = {"scroll_direction": "down", "scroll_amount": 5}
    return Speaker(
        f"anthropic/{model}",
        anthropic.Anthropic,
        lambda x, y: [
            anthropic.thinking("I see it."),
            anthropic.use("left_click", coordinate=[x, y]),
        ],
        lambda x, y: anthropic.use("scroll", coordinate=[x, y], **down),
        lambda text: anthropic.use("type", text=text),
        cut_off="max_tokens",
    )


def _openai(model):
    def click(x, y):
        action = {"type": "click", "button": "left", "x": x, "y": y}
        return [openai.reasoning("I see it."), openai.act(action)]

    return Speaker(
        f"openai/{model}",
        openai.Responses,
        click,
        lambda x, y: openai.act({"type": "scroll", "x": x, "y": y, "scroll_x": 0, "scroll_y": 500}),
        lambda text: openai.act({"type": "type", "text": text}),
        cut_off="max_output_tokens",
    )


def _gemini(model, click, scroll, **amount):
    return Speaker(
        model,
        gemini.Gemini,
        lambda x, y: [gemini.thought("I see it."), gemini.call(click, x=x, y=y)],
        lambda x, y: gemini.call(scroll, x=x, y=y, direction="down", **amount),
        lambda text: gemini.call("type", text=text),
        grid=True,
        cut_off="MAX_TOKENS",
    )


def _generic(model, stand_in, say, done="Done."):
    return Speaker(
        model,
        stand_in,
        lambda x, y: say(action="click", x=x, y=y),
        lambda x, y: say(action="scroll", x=x, y=y, direction="down", amount=5),
        lambda text: say(action="type", text=text),
        done,
    )


def _qwen(model, grid):
    def say(**given):
        call = json.dumps({"name": "computer_use", "arguments": given})
        return f"I see it.\n<tool_call>\n{call}\n</tool_call>"

    return Speaker(
        model,
        openai.Chat,
        lambda x, y: say(action="left_click", coordinate=[x, y]),
        lambda x, y: say(action="scroll", coordinate=[x, y], pixels=-500),
        lambda text: say(action="type", text=text),
        say(action="terminate", status="success"),
        grid,
    )


SPEAKERS = {
    "claude toolset": _claude("claude-sonnet-5-5"),
    "claude 20251124": _claude("claude-sonnet-4-6"),
    "claude 20250124": _claude("claude-sonnet-4-5-20250929"),
    "claude 20241022": _claude("claude-3-5-sonnet-20241022"),
    "openai": _openai("gpt-6.1-sol"),
    "openai preview": _openai("computer-use-preview"),
    "gemini": _gemini("gemini/gemini-3.8-flash", "click", "scroll", magnitude_in_pixels=500),
    "gemini 2.5": _gemini(
        "gemini-2.5-computer-use-preview", "click_at", "scroll_at", magnitude=400
    ),
    "functions": _generic(
        "openai/gpt-4o", openai.Chat, lambda **a: openai.function("computer", **a)
    ),
    "json": _generic("ollama/llava", others.Ollama, lambda **a: json.dumps(a), '{"tool": "done"}'),
    "qwen3": _qwen("openrouter/qwen/qwen3-vl-235b-a22b-instruct", grid=True),
    "qwen2.5": _qwen("openai/Qwen/Qwen2.5-VL-7B-Instruct", grid=False),
    "uitars": Speaker(
        "openai/ByteDance-Seed/UI-TARS-1.5-7B",
        openai.Chat,
        lambda x, y: f"Thought: I see it.\nAction: click(start_box='({x},{y})')",
        lambda x, y: f"Action: scroll(point='<point>{x} {y}</point>', direction='down')",
        lambda text: f"Action: type(content='{text}')",
        "Action: finished(content='Done.')",
    ),
}
