"""sitewell worker"""

import signal
import threading
from argparse import Namespace

from sitewell.cli.serving import opened_service
from sitewell.cli.terminal import say
from sitewell.errors import UsageError
from sitewell.jobs.worker import working
from sitewell.service.settings import Settings


def run(arguments: Namespace) -> int:
    settings, told_to_stop = Settings.from_environment(), threading.Event()
    if not settings.database_url:
        raise UsageError("a worker needs SITEWELL_DATABASE_URL; on SQLite, sitewell serve does the work itself")
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: told_to_stop.set())
    with opened_service(settings, arguments) as service, working(service):
        say(f"Sitewell is at work as {service.process_name}.")
        while not told_to_stop.wait(0.5):  # A signal that another thread receives would not end a longer wait.
            pass
    return 0
