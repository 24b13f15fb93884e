"""Where a governed run's spans go."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from cua_nb.agentos.egress import Egress
from cua_nb.callbacks.telemetry import OpenTelemetryCallback
from cua_nb.errors import import_extra

if TYPE_CHECKING:
    from cua_nb.agentos.spans import EgressExporter


class Reporting:
    """Telemetry to ``telemetry_url``, and without that to nowhere."""

    def __init__(
        self, egress: Egress, capture_content: bool | None, redact: Callable[[str], str] | None
    ) -> None:
        self._capture_content = capture_content
        self._redact = redact
        self._exporter: EgressExporter | None = None
        if egress.settings.telemetry_url:
            self._exporter = import_extra("cua_nb.agentos.spans", "otel").EgressExporter(egress)

    def callbacks(self, attributes: dict[str, str]) -> list[OpenTelemetryCallback]:
        if not self._exporter:
            return []
        return [
            OpenTelemetryCallback(
                tracer_provider=self._exporter.provider,
                capture_content=self._capture_content,
                redact=self._redact,
                attributes=attributes,
            )
        ]

    async def flush(self) -> None:
        """Raises `EgressError` if spans were lost."""
        if self._exporter:
            await self._exporter.flush()

    async def aclose(self) -> None:
        if self._exporter:
            await self._exporter.aclose()
