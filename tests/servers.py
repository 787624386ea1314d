"""Real server processes on loopback: Sitewell's own, and those that it talks to."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import requests
from commands import SITEWELL, path_of, program, wait_until
from forking import Forked

KEY = "test-key-of-the-first-tenant"
SECRET = "a-secret-that-only-tests-use"
LOOPBACK = ("--allow-network", "127.0.0.0/8")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """Can be killed, frozen and started again. Its output goes to `log`."""

    def __init__(self, command, log, is_ready, **options):
        self._command, self._log, self._is_ready, self._options = list(map(str, command)), Path(log), is_ready, options
        self.process = None

    def start(self, *, wait=True):
        self._log.touch()
        self._log_start = self._log.stat().st_size
        self.process = self._spawn()
        return self.wait() if wait else self

    def _spawn(self):
        with self._log.open("ab") as log:
            return subprocess.Popen(self._command, stdout=log, stderr=log, stdin=subprocess.DEVNULL, **self._options)

    def wait(self):
        wait_until(lambda: self.process.poll() is not None or self._is_ready(), 120)
        assert self.process.poll() is None, self.log[-3000:]
        return self

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(60)

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def has_said(self, text):
        """Since it was last started."""
        return text.encode() in self._log.read_bytes()[self._log_start :]


class Sitewell(Process):
    """`sitewell serve`, or `sitewell worker`. `variables` are settings without their prefix; None unsets one.

    It is forked, unless `cold` asks for a new interpreter, whose imports and exit are those that users get.
    """

    def __init__(self, folder, database_url=None, *, role="serve", flags=LOOPBACK, cwd=None, cold=False, **variables):
        self._is_cold = cold
        self.data, self.port, self.database_url = Path(folder, "data"), free_port(), database_url
        self.url = f"http://127.0.0.1:{self.port}"
        Path(folder).mkdir(parents=True, exist_ok=True)
        settings = {"api_key": KEY, "data": self.data, "database_url": database_url, "embedding_model": "none"}
        settings |= variables
        settings.setdefault("secret_key", SECRET if database_url else None)
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("SITEWELL_") or name == "SITEWELL_BROWSER"
        }
        self.environment |= {
            f"SITEWELL_{name.upper()}": str(value) for name, value in settings.items() if value is not None
        }
        command = [*SITEWELL, role, *flags, *(("--port", self.port) if role == "serve" else ())]
        log = Path(folder, f"{role}-{self.port}.log")
        super().__init__(command, log, lambda: self.has_said("Sitewell is at"), env=self.environment, cwd=cwd)

    def _spawn(self):
        return super()._spawn() if self._is_cold else Forked(self._command[len(SITEWELL) :], self._log, **self._options)

    def api(self, key=KEY):
        return Api(self.url, key)


class Api:
    """A client of one tenant. `get`, `post`, `patch` and `delete` insist on a status and give the JSON."""

    def __init__(self, url, key):
        self.url, self.key, self.session = url, key, requests.Session()
        self.session.trust_env = False
        self.session.headers.update({"Authorization": f"Bearer {key}", "Connection": "close"})

    def send(self, method, path, body=None, **options):
        return self.session.request(method, self.url + path, json=body, **{"timeout": 120} | options)

    def call(self, method, path, body=None, *, status=None, **params):
        reply = self.send(method, path, body, params=params)
        assert reply.status_code == status if status else reply.ok, (reply.status_code, reply.text)
        return reply.json() if reply.content else None

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def patch(self, path, body, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def refusal(self, method, path, body=None, status=400):
        reply = self.call(method, path, body, status=status)
        assert reply["status"] == status
        return reply["error"]

    def items(self, path, after=None, **params):
        items = []
        while True:
            reply = self.send("GET", path, params=params | {"after": after})
            assert reply.ok, reply.text
            part = reply.json()
            items += part["items"]
            if (after := part["next"]) is None:
                return items

    def crawl(self, url, route="/crawl", **fields):
        """The page objects by their paths."""
        return {path_of(page["url"]): page for page in self.post(route, {"url": url, "delay": 0} | fields)}

    def background(self, url, **fields):
        return self.post("/crawl", {"url": url, "delay": 0, "run_in_background": True} | fields)["crawl_id"]

    def pages(self, crawl_id, after=0):
        reply = self.send("GET", f"/crawls/{crawl_id}/pages?after={after}")
        assert reply.ok, reply.text
        return [json.loads(line) for line in reply.content.split(b"\n") if line]

    def ended(self, crawl_id, seconds=60):
        wait_until(lambda: self.get(f"/crawls/{crawl_id}")["status"] not in ("queued", "running"), seconds)
        return self.get(f"/crawls/{crawl_id}")

    def delivered(self, crawl_id, seconds=60):
        path = f"/crawls/{crawl_id}/deliveries"
        wait_until(lambda: all(each["status"] == "delivered" for each in self.items(path)), seconds)
        return self.items(path)

    def knowledge_base(self, slug="docs", **fields):
        """Its path."""
        self.post("/knowledge_base", {"slug": slug, "name": slug.title()} | fields, status=201)
        return f"/knowledge_base/{slug}"

    def imported(self, base, url, **payload):
        whole = {"urls": [url], "maxDepth": None, "maxPages": None, "delay": 0, "maxRetry": 0}
        return self.ended(self.post(f"{base}/imports", whole | payload)["crawl_id"])

    def documents(self, base):
        return {path_of(each["url"]): each for each in self.items(f"{base}/documents")}


class Postgres(Process):
    def __init__(self):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb, postgres = program("initdb", *folders), program("postgres", *folders)
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="sitewell-postgres-")), free_port()
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        data = self.folder / "data"
        setup = [initdb, "-D", data, "-U", "sitewell", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, **options)
        settings = (
            "fsync=off",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "max_connections=300",
            "autovacuum=off",
        )
        command = [postgres, "-D", data, "-p", self.port, *(word for each in settings for word in ("-c", each))]
        super().__init__(command, self.folder / "log", lambda: self.has_said("ready to accept connections"), **options)

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self._url(name)

    def crash(self):
        self.stop(signal.SIGQUIT)

    def close(self):
        with suppress(subprocess.TimeoutExpired):
            self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _url(self, name):
        return f"postgresql://sitewell@127.0.0.1:{self.port}/{name}"
