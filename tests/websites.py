"""Small websites on loopback that tests can change between runs."""

import hashlib
import threading
import time
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html; charset=utf-8"
    wait: float = 0


class Seen(NamedTuple):
    path: str
    headers: dict
    at: float
    method: str = "GET"
    body: bytes = b""


def html(title, *links, text=None, main=None, head=""):
    """A page whose links stand in its menu."""
    menu = "".join(f'<a href="{escape(link)}">link</a> ' for link in links)
    main = main or f"<h1>{escape(title)}</h1><p>{text or f'All there is to know about {escape(title)}.'}</p>"
    return f"<!doctype html><title>{escape(title)}</title>{head}<nav>{menu}</nav><main>{main}</main>"


def redirect(location, status=301):
    return Answer(status=status, headers={"Location": location})


def tree(size, branching=4):
    """Pages /, /p1, /p2 and so on, each linking to its children."""

    def path(number):
        return f"/p{number}" if number else "/"

    def children(number):
        return map(path, range(number * branching + 1, min(number * branching + branching + 1, size)))

    return {path(number): html(f"Page {number}", *children(number)) for number in range(size)}


class Website:
    """A route is HTML, an Answer, a status, a list to give in turn, or a function of the request handler."""

    def __init__(self, routes, *, etags=True, tls=None, host="127.0.0.1", port=0):
        self.routes, self.etags = dict(routes), etags
        self.seen, self.answered = [], []
        self._server = _Server((host, port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"{host}:{self._server.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.url = f"{self.origin}/"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def paths(self):
        return [seen.path for seen in self.seen if seen.path != "/robots.txt"]

    @property
    def downloads(self):
        return [path for path, status in self.answered if status == 200 and path != "/robots.txt"]

    def forget(self):
        self.seen.clear()
        self.answered.clear()

    def request_for(self, path):
        return next(seen for seen in reversed(self.seen) if seen.path == path)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """Clients hang up on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def respond(self):
        site = self.server.site
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        site.seen.append(Seen(self.path, headers, time.monotonic(), self.command, self.body))
        route = site.routes.get(self.path, site.routes.get("*", 404))
        if isinstance(route, list):
            route = route.pop(0) if len(route) > 1 else route[0]
        if callable(route) and (route := route(self)) is None:
            self.close_connection = True
            return
        answer = route if isinstance(route, Answer) else Answer(status=route) if type(route) is int else Answer(route)
        self._send(site, answer)

    do_GET = do_POST = do_PUT = respond  # noqa: N815

    def _send(self, site, answer):
        time.sleep(answer.wait)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        status, headers = answer.status, {"Content-Type": answer.type} | answer.headers
        if site.etags and status == 200:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                status, body = 304, b""
        site.answered.append((self.path, status))
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
