"""A web server on loopback that keeps its files in memory, and misbehaves when told to."""

import hashlib
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "WebServer"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self, status: int, body: bytes = b"", **headers: str) -> None:
        self.send_response(status)
        for name, value in ({"Content_Length": str(len(body))} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def next_mishap(self) -> str:
        """Deals with a mishap that is a status or a redirect, and then says "answered"."""
        self.server.requests.append(Request(self.command, self.path, dict(self.headers)))
        mishap = self.server.mishaps.pop(0) if self.server.mishaps else ""
        if mishap.isdigit():
            self.answer(int(mishap), b"an error page")
        elif "/" in mishap:
            self.answer(307, Location=mishap)
        else:
            return mishap
        return "answered"

    def do_GET(self) -> None:
        mishap = self.next_mishap()
        body = self.server.files.get(self.path)
        if mishap == "answered":
            return
        if body is None:
            return self.answer(404)
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        if mishap:
            self.answer(200, body[:len(body) // 2], Content_Length=str(len(body)), ETag=tag)
            self.close_connection = True
            if mishap == "stall":
                self.rfile.read(1)
            elif mishap == "change":
                self.server.files[self.path] = body.upper()[:len(body) // 2]
        elif self.headers["If-Range"] == tag:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            self.answer(206, body[start:], ETag=tag,
                        Content_Range=f"bytes {start}-{len(body) - 1}/{len(body)}")
        else:
            self.answer(200, body, ETag=tag)

    def do_PUT(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.next_mishap() != "answered":
            self.server.files[self.path] = body
            self.answer(201)


class WebServer(ThreadingHTTPServer):
    """Each request takes the next of `mishaps`: a status, a place to redirect to, or half of a file
    and then "cut", "stall", or "change" (a cut, after which the file is another)."""

    def __init__(self, certificate: Path | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.files: dict[str, bytes] = {}
        self.mishaps: list[str] = []
        self.requests: list[Request] = []
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_address[1]}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients hang up on purpose."""

    def __exit__(self, *args: object) -> None:
        self.shutdown()
        self.server_close()
