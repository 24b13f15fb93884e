"""OTLP through the egress proxy. Importing this needs the ``otel`` extra."""

import asyncio
from collections.abc import Sequence

import httpx
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from cua_nb.agentos.egress import Egress, EgressError, status_error, unreachable
from cua_nb.callbacks.telemetry import batching_provider
from cua_nb.errors import CuaError

MAX_BODY = 1 << 20
TIMEOUT = 5.0


class EgressExporter(SpanExporter):
    """The stock exporter cannot follow a key's rotation, and reads ``OTEL_EXPORTER_*``."""

    def __init__(self, egress: Egress) -> None:
        self._egress = egress
        self._url = f"{egress.settings.telemetry_url}/v1/traces"
        self._client = httpx.Client(transport=httpx.HTTPTransport(), timeout=TIMEOUT)
        self._problem: str | None = None
        self.provider = batching_provider(self, sampler=ALWAYS_ON)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        try:
            self._send(spans)
        except CuaError as error:
            self._problem = str(error)
            return SpanExportResult.FAILURE
        return SpanExportResult.SUCCESS

    def shutdown(self) -> None:
        self._client.close()

    async def flush(self) -> None:
        """Send what waits. Raises `EgressError` if spans were lost since the last call."""
        await asyncio.to_thread(self.provider.force_flush)
        problem, self._problem = self._problem, None
        if problem:
            raise EgressError(problem)

    async def aclose(self) -> None:
        await asyncio.to_thread(self.provider.shutdown)

    def _send(self, spans: Sequence[ReadableSpan]) -> None:
        body = encode_spans(spans).SerializeToString()
        if len(body) >= MAX_BODY and len(spans) > 1:
            self._send(spans[: len(spans) // 2])
            self._send(spans[len(spans) // 2 :])
            return
        headers = {"x-api-key": self._egress.key, "content-type": "application/x-protobuf"}
        try:
            response = self._client.post(self._url, content=body, headers=headers)
        except httpx.HTTPError as error:
            raise unreachable(self._url, error) from None
        self._egress.rotate(headers["x-api-key"], response.headers)
        if not response.is_success:
            raise status_error(response)
