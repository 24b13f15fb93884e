"""A stand-in for AgentOS behind its egress proxy, built from the SDK's client protocol."""

import re
import secrets
from urllib.parse import unquote

import httpx

from cua_nb.agentos.settings import VARIABLES
from tests.agentos.llm import Llm
from tests.agentos.loopback import Answer, Loopback, refusal
from tests.agentos.otlp import collect

AGENT_ID = "6aa93f1b3817a13d3103d2c1"
ALLOW = {"decision": "allow"}


class Proxy(Loopback):
    """
    Attributes:
        keys: Those that it accepts.
        rotating: Each reply hands out a new key, and only that is accepted from then on.
        on_message, on_call: The policies. They return the reply's `data`, or a whole `Answer`.
        broken: Answers that stand in for a service, by the first segment of its path.
    """

    def __init__(self):
        super().__init__()
        self.keys = [f"sbt_{secrets.token_hex(12)}"]
        self.rotating = False
        self.llm = Llm()
        self.definition = {
            "id": AGENT_ID,
            "name": "Clerk",
            "harness": "claude-agent-sdk",
            "orchestration": None,
            "llm": {"config": {"model": "anthropic:claude-sonnet-5-5"}},
            "mcp": None,
        }
        self.on_message = self.on_call = lambda _: ALLOW
        self.messages, self.calls, self.spans = [], [], []
        self.sessions, self.mcp_servers, self.broken = {}, {}, {}

    def settings(self):
        return {
            "agent_id": AGENT_ID,
            "engine": self.definition["harness"],
            "api_key": self.keys[0],
            "base_url": f"{self.url}/api/agentos/api",
            "guardrails_url": f"{self.url}/guardrails",
            "llm_url": f"{self.url}/llm",
            "mcp_url": f"{self.url}/mcp/v1",
            "telemetry_url": f"{self.url}/otlp",
            "session_store_url": f"{self.url}/store",
        }

    def environment(self):
        return {VARIABLES[name]: value for name, value in self.settings().items()}

    def to(self, service):
        return [request for request in self.seen if request.path.startswith(f"/{service}/")]

    def answer(self, request):
        if request.headers.get("x-api-key") != self.keys[-1] or "authorization" in request.headers:
            return refusal(401, "UNAUTHORIZED")
        service, _, rest = request.path[1:].partition("/")
        route = getattr(self, f"_{service}", None)
        answer = self.broken.get(service) or (route and route(request, rest))
        answer = answer or super().answer(request)
        if self.rotating:
            self.keys.append(f"sbt_{secrets.token_hex(12)}")
            answer.headers["X-Cas-Token"] = self.keys[-1]
            answer.headers["X-Cas-Token-Expires-At"] = f"{2100 + len(self.keys)}-01-01T00:00:00Z"
        return answer

    def _api(self, request, path):
        wanted = ("GET", f"agentos/api/v1/agents/{AGENT_ID}", "application/json")
        asked = (request.method, path, request.headers["accept"])
        return Answer(self.definition) if asked == wanted else None

    def _guardrails(self, request, path):
        if (request.method, path) != ("POST", "v1/check"):
            return None
        match request.json:
            case {"op": "input", "subject": {"text": str(text)}, **more} if not more:
                self.messages.append(text)
                data = self.on_message(text)
            case {"op": "tool-input", "subject": {"toolCalls": [call]}, **more} if not more:
                named = re.fullmatch(r"(mcp__.+|claude-agent-sdk|gitagent)__.+", call["name"])
                if not (named and call["id"] and isinstance(call["arguments"], dict)):
                    return refusal(400, "BAD_TOOL_CALL")
                self.calls.append(call)
                data = self.on_call(call)
            case _:
                return refusal(400, "BAD_REQUEST")
        return data if isinstance(data, Answer) else Answer({"data": data})

    def _llm(self, request, path):
        model = ((self.definition.get("llm") or {}).get("config") or {}).get("model")
        if self.definition["harness"] == "claude-agent-sdk":
            wanted, model = "v1/messages", model and model.rpartition(":")[2]
        else:
            wanted = "chat/completions"
        if path != wanted:
            return None
        if model and request.json["model"] != model:
            return refusal(403, "MODEL_NOT_ALLOWED")
        if "anthropic-beta" in request.headers or "context_management" in request.json:
            return refusal(400, "BETA_NOT_SUPPORTED")
        return self.llm.answer(request, path)

    def _mcp(self, request, path):
        name = unquote(path.removeprefix("v1/"))
        if request.query or path.count("/") != 1 or name not in self.mcp_servers:
            return None
        if request.method == "GET":
            return refusal(405, "NO_STREAM")
        headers = {n: v for n, v in request.headers.items() if n not in ("host", "x-api-key")}
        with httpx.Client(transport=httpx.HTTPTransport(verify=False), timeout=60) as client:
            url = self.mcp_servers[name]
            reply = client.request(request.method, url, content=request.body, headers=headers)
        kept = {n: v for n, v in reply.headers.items() if n.startswith(("mcp-", "content-type"))}
        return Answer(reply.content, reply.status_code, kept)

    def _otlp(self, request, path):
        return collect(request, self.spans) if path == "v1/traces" else None

    def _store(self, request, path):
        given = request.query if request.method == "GET" else request.json
        if path != "session-store/entries":
            return None
        if not (given.get("sessionId") and given.get("projectKey")):
            return refusal(400, "MISSING_KEY")
        key = given["projectKey"], given["sessionId"]
        if request.method == "GET":
            return Answer({"entries": self.sessions[key]}) if key in self.sessions else None
        if not all(isinstance(entry.get("type"), str) for entry in given["entries"]):
            return refusal(400, "MISSING_TYPE")
        self.sessions.setdefault(key, []).extend(given["entries"])
        return Answer({})
