"""What the server's commands share."""

import ctypes
import logging
import os
import platform
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from sitewell.fetch.guard.addresses import Guard
from sitewell.page import timestamp
from sitewell.service.service import Service
from sitewell.service.settings import Settings
from sitewell.service.storage import locked

# A thread that steps through a query's rows waits this long, for each, on one that is busy.
_SWITCH_SECONDS = 0.001
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # From malloc.h.

_CLOUDS = ("AWS_", "AZURE_", "GOOGLE_")


@contextmanager
def opened_service(settings: Settings, arguments: Namespace) -> Iterator[Service]:
    guard = Guard(network for given in arguments.allow_network for network in given.split(","))
    # A proxy would hide addresses from the guard, and the machine's own cloud credentials are for no tenant.
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.upper().startswith(_CLOUDS)]:
        del os.environ[name]
    sys.setswitchinterval(_SWITCH_SECONDS)
    _give_memory_back()
    start_logging()
    with ExitStack() as stack:
        if not settings.database_url:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            refusal = f"another server is using {settings.data}, or a backup is; several servers need PostgreSQL"
            stack.enter_context(locked(settings.data, refusal))
        yield stack.enter_context(closing(Service(settings, guard)))


def _give_memory_back() -> None:
    """By default, glibc keeps what each of a server's many threads has freed, large pages too."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 2)
        mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


class _JsonLines(JsonFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["created", "levelname", "message"],
            rename_fields={"created": "at", "levelname": "level", "message": "event", "exc_info": "traceback"},
            reserved_attrs=[*RESERVED_ATTRS, "color_message"],  # uvicorn's copy of the message, for terminals.
        )

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return log_data | {"at": timestamp(log_data["at"]), "level": log_data["level"].lower()}


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("sitewell").setLevel(logging.INFO)
    # With a handler in place, DBOS adds none of its own.
    logging.getLogger("dbos").addHandler(handler)
    logging.getLogger("dbos").setLevel(logging.WARNING)
    logging.getLogger("dbos").propagate = False
