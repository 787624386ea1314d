"""A server within the test's process, on a clock that the test moves."""

import socket
import threading
from datetime import datetime

import uvicorn
from servers import KEY, Api

from sitewell.api.app import create_app
from sitewell.fetch.guard.addresses import Guard
from sitewell.jobs.engine import Engine
from sitewell.jobs.runner import TaskRunner
from sitewell.service.service import Service
from sitewell.service.settings import Settings
from sitewell.service.tenants import keys
from sitewell.store.server.records import TaskKind
from sitewell.ui import add_web_app

HOUR, DAY = 3_600, 86_400


class Stepped:
    def __init__(self, at="2031-01-01T00:00Z", **settings):
        self.now = datetime.fromisoformat(at).timestamp()
        self.service = Service(Settings(**settings), Guard(["127.0.0.0/8"]), lambda: self.now)
        keys.ensure_first(self.service.store, KEY)
        self.engine = Engine(self.service)
        self._runner = TaskRunner(self.service, self.engine)
        self.app = create_app(self.service)
        add_web_app(self.app)
        listener = socket.create_server(("127.0.0.1", 0))
        self._server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        self.api = Api(f"http://127.0.0.1:{listener.getsockname()[1]}", KEY)
        self.service.enqueue_task(TaskKind.SWEEP)

    def new_tenant(self, name):
        return Api(self.api.url, keys.create(self.service.store, name)[1])

    def work(self, *, crawling=True):
        """Does all that is due. Without `crawling`, crawls are accepted but stay queued."""
        tasks, held_back = self.service.store.tasks, []
        while due := tasks.issue(self.now):
            for task in sorted(due, key=lambda each: each.kind == TaskKind.DELIVERY):
                if crawling or task.kind != TaskKind.SLICE:
                    self._runner.run(task)
                else:
                    held_back.append(task)
        for task in held_back:
            tasks.void(task)

    def go(self, to, **options):
        """To a time, or by some seconds."""
        self.now = datetime.fromisoformat(to).timestamp() if isinstance(to, str) else self.now + to
        self.work(**options)

    def close(self):
        self._server.should_exit = True
        self._thread.join()
        self.engine.close()
        self.service.close()
