"""A stand-in for an OTLP/HTTP collector. It takes only protobuf, and under 1 MiB."""

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.agentos.loopback import Answer, Loopback, refusal


class Span(dict):
    """Its attributes, with the protobuf message as `raw`."""

    def __init__(self, raw):
        self.raw, self.name = raw, raw.name
        for attribute in raw.attributes:
            self[attribute.key] = getattr(attribute.value, attribute.value.WhichOneof("value"))


def collect(request, spans):
    if (request.method, request.headers.get("content-type")) != ("POST", "application/x-protobuf"):
        return refusal(415, "UNSUPPORTED_MEDIA_TYPE")
    if len(request.body) >= 1 << 20:
        return refusal(413, "TOO_LARGE")
    try:
        resources = ExportTraceServiceRequest.FromString(request.body).resource_spans
    except DecodeError:
        return refusal(400, "BAD_PROTOBUF")
    spans += [Span(span) for r in resources for scope in r.scope_spans for span in scope.spans]
    return Answer(headers={"content-type": "application/x-protobuf"})


class Collector(Loopback):
    def __init__(self):
        super().__init__()
        self.spans = []

    def answer(self, request):
        if request.path != "/v1/traces":
            return super().answer(request)
        return collect(request, self.spans)
