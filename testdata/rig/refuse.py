"""Answer 400 to requests that hold certain parameters, as frontier models do, and pass on the rest.

usage: refuse.py PORT UPSTREAM_PORT PARAMETER...
"""

import json
import sys
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HOST = "127.0.0.1"
# These describe one connection. Here a reply ends when its connection closes.
HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding"}


class Proxy(ThreadingHTTPServer):
    # The default of 5 would make some of a burst of connections wait for a second.
    request_queue_size = 128

    def __init__(self, port: int, upstream: int, refused: list[str]) -> None:
        super().__init__((HOST, port), Handler)
        self.upstream = upstream
        self.refused = refused

    def refused_in(self, body: bytes) -> str | None:
        """A body that is no JSON object is left for the upstream to refuse."""
        try:
            request = json.loads(body)
        except ValueError:
            return None
        if not isinstance(request, dict):
            return None
        return next((name for name in self.refused if name in request), None)


class Handler(BaseHTTPRequestHandler):
    server: Proxy
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if parameter := self.server.refused_in(body):
            self.refuse(parameter)
        else:
            self.forward(body)

    do_GET = do_POST

    def refuse(self, parameter: str) -> None:
        error = {
            "message": f"Unsupported parameter: '{parameter}' is not supported with this model.",
            "type": "invalid_request_error",
            "param": parameter,
            "code": "unsupported_parameter",
        }
        self.send_response(HTTPStatus.BAD_REQUEST)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": error}).encode())

    def forward(self, body: bytes) -> None:
        with closing(HTTPConnection(HOST, self.server.upstream)) as upstream:
            try:
                upstream.request(self.command, self.path, body, dict(self.headers))
                reply = upstream.getresponse()
            except OSError as error:
                self.send_error(HTTPStatus.BAD_GATEWAY, explain=str(error))
                return
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in HOP_HEADERS:
                    self.send_header(name, value)
            self.end_headers()
            # read1 returns what has arrived, so a stream stays a stream.
            while chunk := reply.read1():
                self.wfile.write(chunk)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    Proxy(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]).serve_forever()
