"""A strict stand-in for Gemini's generateContent API."""

import json

from pydantic import ValidationError

from tests.standins.server import Invalid, StandIn, require, sse


def call(name, **args):
    return {"functionCall": {"name": name, "args": args}, "thoughtSignature": "c2lnbmVk"}


def thought(text):
    return {"text": text, "thought": True}


class Gemini(StandIn):
    prefix = "/v1beta"

    def check(self, request):
        from google.genai import types

        body = request.body
        require(":streamGenerateContent" in request.path, "unknown path")
        try:
            for kind, values in (
                (types.Content, body["contents"]),
                (types.Tool, body.get("tools") or []),
                (types.GenerationConfig, [body.get("generationConfig") or {}]),
            ):
                for value in values:
                    kind.model_validate_json(json.dumps(value))
        except ValidationError as error:
            raise Invalid(str(error)[:600]) from None
        calls = []
        for content in body["contents"]:
            answers = [p["functionResponse"] for p in content["parts"] if "functionResponse" in p]
            require([a["name"] for a in answers] == [c["name"] for c in calls], "unanswered call")
            for asked, answer in zip(calls, answers, strict=True):
                if "safety_decision" in asked["args"] and "error" not in answer["response"]:
                    require("safety_acknowledgement" in answer["response"], "unacknowledged")
                require("2.5" not in request.path or "url" in answer["response"], "url missing")
            parts = [part for part in content["parts"] if "functionCall" in part]
            require(all("thoughtSignature" in part for part in parts), "signature missing")
            calls = [part["functionCall"] for part in parts]

    def answer(self, body, parts, reason):
        parts = [{"text": part} if isinstance(part, str) else part for part in parts]
        chunks = [{"candidates": [{"content": {"role": "model", "parts": [p]}}]} for p in parts]
        chunks[-1]["candidates"][0]["finishReason"] = reason or "STOP"
        usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 800}
        chunks[-1]["usageMetadata"] = {
            **usage,
            "candidatesTokenCount": 30,
            "thoughtsTokenCount": 20,
        }
        return sse(chunks)
