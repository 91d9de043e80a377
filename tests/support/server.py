"""A static file server on loopback with Range, ETag and Last-Modified, which can be made to misbehave."""

import json
import re
import socket
import struct
import threading
import time
from collections import Counter
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    status: int = 0
    sent: int = 0


class Server:
    """`with Server(folder) as server:` serves it at `server.url`, and logs each request in `server.seen`."""

    def __init__(self, root, *, ranges=True, etags=True, head=True, delay=0.0):
        self.root, self.ranges, self.etags, self.head, self.delay = Path(root), ranges, etags, head, delay
        self.seen = []
        self.faults = []
        self.most_at_once = Counter()  # By the first part of the path, which is upstream's host.
        self.closing = threading.Event()
        self.lock = threading.Lock()
        self.active = Counter()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def bytes_sent(self):
        return sum(request.sent for request in self.seen)

    def fail(self, pattern, fault, times=None):
        """Answer paths that match with `fault(handler)`: always, or the first `times` times."""
        self.faults.append([re.compile(pattern), fault, times])

    def fault_for(self, path):
        with self.lock:
            for entry in self.faults:
                if entry[0].search(path) and entry[2] != 0:
                    entry[2] = entry[2] and entry[2] - 1
                    return entry[1]
        return None


def respond(status, body=b"", **headers):
    return lambda handler: handler.answer(status, body, {k.replace("_", "-"): v for k, v in headers.items()})


def stall(handler):
    handler.server.owner.closing.wait(60)
    handler.close_connection = True


def drip(handler):
    """Never silent for long, and never done with the headers."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    for _ in range(3000):
        if handler.server.owner.closing.wait(0.02):
            break
        handler.wfile.write(b"z")
    handler.close_connection = True


def drip_body(handler):
    handler.serve_file(pause=0.02)


def reset_mid_body(handler):
    handler.serve_file(reset=True)


def half_document(handler):
    data = handler.file.read_bytes() if handler.file.is_file() else b""
    handler.answer(200, data[: len(data) // 2])


def redirect_loop(handler):
    handler.answer(302, headers={"Location": handler.path})


class _Http(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """Clients hang up on faults, as they should."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        owner = self.server.owner
        path = unquote(urlsplit(self.path).path)
        self.file = owner.root / path.lstrip("/") / ("index.html" if path.endswith("/") else "")
        self.entry = Seen(self.command, path, dict(self.headers))
        host = path.split("/")[1]
        with owner.lock:
            owner.seen.append(self.entry)
            owner.active[host] += 1
            owner.most_at_once[host] = max(owner.most_at_once[host], owner.active[host])
        time.sleep(owner.delay)
        with owner.lock:
            owner.active[host] -= 1
        if self.command == "HEAD" and not owner.head:
            self.answer(501)
        else:
            (owner.fault_for(path) or _Handler.serve_file)(self)

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=None):
        self.start(status, {"Content-Length": len(body), **(headers or {})})
        if self.command == "GET":
            self.write(body)

    def start(self, status, headers):
        self.entry.status = status
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def write(self, data):
        self.entry.sent += len(data)
        self.wfile.write(data)

    def serve_file(self, pause=0.0, reset=False):
        owner = self.server.owner
        if not self.file.is_file():
            return self.answer(404, b"Nothing is at this address. " * 12)
        stat = self.file.stat()
        headers = {"Last-Modified": formatdate(stat.st_mtime, usegmt=True)}
        unchanged = self.headers["If-Modified-Since"] == headers["Last-Modified"]
        if owner.etags:
            headers["ETag"] = f'"{stat.st_mtime_ns}-{stat.st_size}"'
            unchanged = self.headers["If-None-Match"] == headers["ETag"]
        if unchanged:
            return self.start(304, headers)
        status, first, length = 200, 0, stat.st_size
        if owner.ranges and self.headers["Range"]:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            status, length = 206, last + 1 - first
            headers["Content-Range"] = f"bytes {first}-{last}/{stat.st_size}"
        self.start(status, {**headers, "Content-Length": length})
        if self.command == "GET":
            self.send_part(first, length // 2 if reset else length, pause)
            if reset:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.close_connection = True
        return None

    def send_part(self, first, length, pause):
        step = 1 if pause else 1 << 16
        with self.file.open("rb") as file:
            file.seek(first)
            for done in range(0, length, step):
                self.write(file.read(min(step, length - done)))
                if pause and self.server.owner.closing.wait(pause):
                    return


class Webhook(ThreadingHTTPServer):
    """Collects the JSON that is posted to `url`, and answers with `status`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _WebhookHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/very-secret"
        self.posts = []
        self.status = 200
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _WebhookHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.status == 200:
            self.server.posts.append(json.loads(body))
        self.send_response(self.server.status)
        self.end_headers()
