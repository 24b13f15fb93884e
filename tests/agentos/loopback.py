"""A small HTTP server on the loopback interface, for stand-ins."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Answer:
    """A `body` that is not bytes is sent as JSON. A `status` of 0 hangs up instead."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def refusal(status, code):
    return Answer({"error": {"code": code}}, status)


class Loopback:
    def __init__(self):
        self.seen = []
        self.closing = threading.Event()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                url, size = urlsplit(self.path), int(self.headers.get("content-length", 0))
                headers = {name.lower(): value for name, value in self.headers.items()}
                query = dict(parse_qsl(url.query))
                request = Seen(self.command, url.path, query, headers, self.rfile.read(size))
                owner.seen.append(request)
                answer = owner.answer(request)
                if answer.status:
                    with contextlib.suppress(ConnectionError):
                        self.send(answer)

            def send(self, answer):
                body = answer.body
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(answer.status)
                usual = {"content-type": "application/json", "content-length": len(body)}
                for name, value in (usual | answer.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def answer(self, request):
        return refusal(404, "NOT_FOUND")

    @property
    def everything(self):
        return b"\n".join(request.body for request in self.seen)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
