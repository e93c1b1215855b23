"""A server of our own on the loopback address, which fails in the ways that it is told to."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Unreliable(BaseHTTPRequestHandler):
    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        self.server.starts.append(start)
        self.server.paths.append(self.path)
        if (data := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        if isinstance(fault, int) or start >= len(data):
            return self.send_error(fault or 416)
        start = 0 if fault == "no ranges" else start
        body = fault if isinstance(fault, bytes) else data[start:]
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: min(1000, len(body) - 1)] if fault == "drop" else body)

    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_error(404)


@contextmanager
def serving(files):
    """`files` is {path: bytes}. Each request takes one of the server's `faults`: a status, a body, or a way to fail."""
    with HTTPServer(("127.0.0.1", 0), Unreliable) as server:
        server.files, server.faults, server.starts, server.paths = files, [], [], []
        server.site = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
