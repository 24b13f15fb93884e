"""Stand-ins for Ollama, serving a model without tools, and for Moondream's pointing API."""

import json

from tests.standins.server import StandIn, picture_sizes, require


class Ollama(StandIn):
    content_type = "application/x-ndjson"

    def check(self, request):
        require(request.path == "/api/chat", f"unknown path {request.path}")
        require(not request.body.get("tools"), "this model does not support tools")
        require(len(picture_sizes(request.body)) <= 1, "this model takes one image")

    def answer(self, body, parts, reason):
        pieces = [{"message": {"role": "assistant", "content": p}, "done": False} for p in parts]
        last = {"message": {"role": "assistant", "content": ""}, "done": True}
        last |= {"done_reason": reason or "stop", "prompt_eval_count": 1000, "eval_count": 50}
        return "".join(json.dumps({"model": body["model"], **p}) + "\n" for p in [*pieces, last])


class Moondream(StandIn):
    prefix = "/v1"
    content_type = "application/json"

    def check(self, request):
        require(request.path == "/v1/point", "unknown path")
        require(request.body.keys() == {"image_url", "object"}, "wrong fields")

    def answer(self, body, parts, reason):
        return json.dumps({"points": parts})
