"""Spans as a collector receives them, decoded with the protobuf types."""

import json

import pytest

from cua_nb import ComputerAgent, ScriptedModel, Secret
from cua_nb.actions import FunctionCall
from cua_nb.callbacks import OpenTelemetryCallback, PiiRedactor
from cua_nb.errors import ModelError
from cua_nb.models import Call
from cua_nb.usage import Usage
from tests.agentos.otlp import Collector

MAIL = Call(FunctionCall(name="mail", arguments={"to": "ada@example.org"}), id="call_7")


def mail(to: str) -> str:
    return f"Sent to {to}"


@pytest.fixture
def collector(monkeypatch):
    for name in ("ENDPOINT", "TRACES_ENDPOINT", "PROTOCOL"):
        monkeypatch.delenv(f"OTEL_EXPORTER_OTLP_{name}", raising=False)
    with Collector() as collector:
        yield collector


async def traced(collector, turns, task="Mail ada@example.org", **options):
    model = ScriptedModel(turns, usage=Usage(10, 2, 4, 0.5), name="anthropic/claude-x")
    agent = ComputerAgent(model, [mail], **options)
    await agent.start(task)
    for callback in agent.callbacks:
        callback.tracer_provider.force_flush()
    return collector.spans


async def test_a_configured_endpoint_gets_one_trace_without_content(collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url + "/")
    chat, tool, _, root = spans = await traced(collector, [MAIL, "Mailed ada@example.org"])

    assert [span.name for span in spans] == [
        "chat claude-x",
        "execute_tool mail",
        "chat claude-x",
        "invoke_agent cua_nb",
    ]
    assert {(s.raw.trace_id, s.raw.parent_span_id) for s in spans[:3]} == {
        (root.raw.trace_id, root.raw.span_id)
    }
    assert chat.raw.kind == chat.raw.SPAN_KIND_CLIENT
    assert (chat["gen_ai.provider.name"], chat["gen_ai.operation.name"]) == ("anthropic", "chat")
    assert (chat["gen_ai.usage.input_tokens"], root["gen_ai.usage.input_tokens"]) == (10, 20)
    assert (tool["gen_ai.tool.name"], tool["gen_ai.tool.call.id"]) == ("mail", "call_7")
    assert b"ada@" not in collector.everything


async def test_nothing_is_set_up_without_an_endpoint_or_when_switched_off(collector, monkeypatch):
    assert ComputerAgent(ScriptedModel([])).callbacks == []
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    assert ComputerAgent(ScriptedModel([]), telemetry_enabled=False).callbacks == []


async def test_an_endpoint_for_grpc_gives_a_warning(collector, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    assert ComputerAgent(ScriptedModel([])).callbacks == []
    assert "only as http/protobuf" in caplog.text


async def test_captured_content_is_redacted(collector):
    pin = Secret("tr4ce-pin", "trace_pin")
    callback = OpenTelemetryCallback(collector.url, capture_content=True, redact=PiiRedactor())
    task = f"Mail ada@example.org {pin.reveal()}"
    _, tool, _, root = await traced(collector, [MAIL, "Done"], task, callbacks=[callback])

    parts = [{"type": "text", "content": "Mail **** <secret:trace_pin>"}]
    assert json.loads(root["gen_ai.input.messages"]) == [{"role": "user", "parts": parts}]
    assert json.loads(tool["gen_ai.tool.call.arguments"]) == {"to": "****"}
    assert tool["gen_ai.tool.call.result"] == "Sent to ****"
    assert b"ada@" not in collector.everything


async def test_a_redactor_that_fails_lets_no_content_out(collector, caplog):
    def broken(text):
        raise ValueError(text)

    callback = OpenTelemetryCallback(collector.url, capture_content=True, redact=broken)
    assert len(await traced(collector, [MAIL], callbacks=[callback])) == 4
    assert b"ada@" not in collector.everything
    assert "ValueError" in caplog.text
    assert "ada@" not in caplog.text


async def test_a_failure_ends_its_spans_as_errors_without_its_words(collector):
    def down(request):
        raise ModelError("No route for ada@example.org")

    spans = await traced(collector, [down], callbacks=[OpenTelemetryCallback(collector.url)])

    assert [(s["error.type"], s.raw.status.code) for s in spans] == [("failed", 2)] * 2
    assert b"ada@" not in collector.everything
