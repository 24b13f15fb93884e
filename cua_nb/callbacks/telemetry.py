"""`OpenTelemetryCallback`: a run as a trace, in the GenAI semantic conventions."""

import functools
import json
import logging
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cua_nb.actions import FunctionCall, shorten
from cua_nb.callbacks.following import RunFollower
from cua_nb.errors import MissingDependency, import_extra
from cua_nb.models.base import Reply, Request
from cua_nb.redaction import map_strings, redact
from cua_nb.trajectory.step import Step
from cua_nb.trajectory.trajectory import Trajectory
from cua_nb.usage import Usage

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider as SdkProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Span, TracerProvider

    from cua_nb.agent.run import Run

MAX_TEXT = 8_000
"""The most characters of one piece of content in a span."""

_CAPTURE = ("COMPUTERAGENT_CAPTURE_CONTENT", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")
_PROVIDERS = {"gemini": "gcp.gemini", "vertex_ai": "gcp.vertex_ai", "bedrock": "aws.bedrock"}

logger = logging.getLogger(__name__)


@dataclass
class _Trace:
    root: "Span"
    common: dict[str, Any]
    chat: "Span | None" = None


class OpenTelemetryCallback(RunFollower):
    """One ``invoke_agent`` span for a run, with a ``chat`` span for each request and an
    ``execute_tool`` span for each step. Screenshots are never exported.

    Args:
        endpoint: An OTLP/HTTP collector, such as ``http://localhost:4318``. By default the one
            in the ``OTEL_EXPORTER_OTLP_*`` variables, and else the global tracer provider.
        tracer_provider: Your own, in place of an endpoint.
        capture_content: Also export the task, the answer, arguments, results and error messages.
            Off unless this or ``COMPUTERAGENT_CAPTURE_CONTENT`` says otherwise.
        redact: Applied to all content, such as a `PiiRedactor`. If it raises, that content is
            left out. Keys and secrets are hidden in any case.
        attributes: Added to every span. The mapping is read when a run starts.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        tracer_provider: "TracerProvider | None" = None,
        capture_content: bool | None = None,
        redact: Callable[[str], str] | None = None,
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        self._api = import_extra("opentelemetry.trace", "otel")
        url = f"{endpoint.rstrip('/')}/v1/traces" if endpoint else _configured_url()
        self.tracer_provider = tracer_provider or (_otlp_provider(url) if url else None)
        self._tracer = self._api.get_tracer("cua_nb", tracer_provider=self.tracer_provider)
        if capture_content is None:
            values = (os.environ.get(name, "").strip().lower() for name in _CAPTURE)
            capture_content = any(v in ("1", "true", "yes", "on", "span_only") for v in values)
        self._capture = capture_content
        self._redact = redact
        self._attributes = {} if attributes is None else attributes
        self._traces: dict[Trajectory, _Trace] = {}

    async def on_attach(self, run: "Run") -> None:
        await super().on_attach(run)
        vendor, _, model = run.model.name.partition("/")
        common = {
            "gen_ai.agent.name": "cua_nb",
            "gen_ai.provider.name": _PROVIDERS.get(vendor, vendor) if model else "cua_nb",
            "gen_ai.request.model": model or vendor,
            **self._attributes,
        }
        root = self._tracer.start_span(
            f"invoke_agent {common['gen_ai.agent.name']}",
            attributes={"gen_ai.operation.name": "invoke_agent", **common},
        )
        self._add_content(root, "gen_ai.input.messages", _message("user", run.trajectory.task))
        self._traces[run.trajectory] = _Trace(root, common)

    async def on_api_start(self, request: Request) -> None:
        trace = self._traces[self.run.trajectory]
        model = trace.common["gen_ai.request.model"]
        trace.chat = self._child(trace, "chat", model, kind=self._api.SpanKind.CLIENT)

    async def on_api_end(self, request: Request, reply: Reply) -> None:
        trace = self._traces[self.run.trajectory]
        if trace.chat:
            trace.chat.set_attributes(_usage(reply.usage))
            self._end(trace.chat, "refusal" if reply.failure else None, reply.failure)
            trace.chat = None

    async def on_step(self, step: Step) -> None:
        if step.actor == "person":
            return
        action = step.action
        if isinstance(action, FunctionCall):
            name, arguments = redact(action.name), action.arguments
        else:
            name, arguments = action.type, action.model_dump(mode="json", exclude={"type"})
        began = time.time_ns() - round((step.timing.action + step.timing.settle) * 1e9)
        span = self._child(
            self._traces[self.run.trajectory], "execute_tool", name, start_time=began
        )
        span.set_attributes(
            {
                "gen_ai.tool.name": name,
                "gen_ai.tool.type": "function",
                "gen_ai.tool.call.id": self.call_ids()[0] or "",
                "cua_nb.step": step.index,
                **({"cua_nb.review": step.review} if step.review else {}),
            }
        )
        self._add_content(span, "gen_ai.tool.call.arguments", arguments)
        self._add_content(span, "gen_ai.tool.call.result", step.output)
        self._add_content(span, "cua_nb.verdicts", list(step.verdicts))
        kind = "tool_error" if step.executed else "not_executed"
        self._end(span, kind if step.error else None, step.error)

    async def on_run_end(self, result: dict[str, Any]) -> None:
        trajectory: Trajectory = result["trajectory"]
        if not (trace := self._traces.pop(trajectory, None)):
            return
        status = result["status"]
        if trace.chat:
            self._end(trace.chat, status, result["error"])
        usage = trajectory.end.usage if trajectory.end else Usage()
        trace.root.set_attributes({"cua_nb.status": status, **_usage(usage)})
        answer = _message("assistant", result["answer"], finish_reason="stop")
        self._add_content(trace.root, "gen_ai.output.messages", answer)
        self._end(trace.root, status if status == "failed" else None, result["error"])

    def _child(self, trace: _Trace, operation: str, subject: str, **options: Any) -> "Span":
        span: Span = self._tracer.start_span(
            f"{operation} {shorten(subject, 128)}",
            context=self._api.set_span_in_context(trace.root),
            attributes={"gen_ai.operation.name": operation, **trace.common},
            **options,
        )
        return span

    def _end(self, span: "Span", error_type: str | None, message: str | None) -> None:
        if error_type:
            span.set_attribute("error.type", error_type)
            span.set_status(self._api.StatusCode.ERROR, self._content(message))
        span.end()

    def _add_content(self, span: "Span", name: str, value: object) -> None:
        if text := self._content(value):
            span.set_attribute(name, text)

    def _content(self, value: object) -> str | None:
        """Text as it may be exported, or JSON for anything else."""
        if not (self._capture and value):
            return None
        try:
            clean = map_strings(value, self._clean)
        except Exception as error:  # noqa: BLE001 - Unredacted content must not leave.
            logger.warning("The redactor raised %s, so content was left out.", type(error).__name__)
            return None
        return clean if isinstance(clean, str) else json.dumps(clean, ensure_ascii=False)

    def _clean(self, text: str) -> str:
        text = redact(text)
        return shorten(self._redact(text) if self._redact else text, MAX_TEXT)


def configured_telemetry(
    capture_content: bool | None = None, redact: Callable[[str], str] | None = None
) -> list[OpenTelemetryCallback]:
    """The callback, if the environment names a collector. It may do so for another program's
    sake, so what keeps us from using it is a warning and no error."""
    if not _configured_url():
        return []
    protocol = _variable("TRACES_PROTOCOL") or _variable("PROTOCOL") or "http/protobuf"
    if protocol != "http/protobuf":
        _warn_once(f"cua_nb exports OTLP only as http/protobuf, and the protocol is {protocol}.")
        return []
    try:
        return [OpenTelemetryCallback(capture_content=capture_content, redact=redact)]
    except MissingDependency as error:
        _warn_once(str(error))
        return []


def batching_provider(exporter: "SpanExporter", **options: Any) -> "SdkProvider":
    """A provider that exports from a thread, so that a slow collector holds up no run."""
    sdk = import_extra("opentelemetry.sdk.trace", "otel")
    resource = import_extra("opentelemetry.sdk.resources", "otel").Resource
    export = import_extra("opentelemetry.sdk.trace.export", "otel")
    name = os.environ.get("OTEL_SERVICE_NAME") or "cua_nb"
    provider: SdkProvider = sdk.TracerProvider(
        resource=resource.create({"service.name": name}), **options
    )
    provider.add_span_processor(export.BatchSpanProcessor(exporter))
    return provider


@functools.cache
def _otlp_provider(url: str) -> "SdkProvider":
    otlp = import_extra("opentelemetry.exporter.otlp.proto.http.trace_exporter", "otel")
    return batching_provider(otlp.OTLPSpanExporter(url))


def _configured_url() -> str | None:
    base = _variable("ENDPOINT")
    return _variable("TRACES_ENDPOINT") or (f"{base.rstrip('/')}/v1/traces" if base else None)


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "").strip()


@functools.cache
def _warn_once(problem: str) -> None:
    logger.warning("No spans are exported. %s Or pass telemetry_enabled=False.", problem)


def _usage(usage: Usage) -> dict[str, int | float]:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        **({} if usage.cost is None else {"cua_nb.cost_usd": usage.cost}),
    }


def _message(role: str, text: str | None, **fields: str) -> list[dict[str, Any]]:
    return [{"role": role, "parts": [{"type": "text", "content": text}], **fields}] if text else []
