"""sitewell serve"""

import gc
import signal
import socket
from argparse import Namespace

import uvicorn

from sitewell.api.app import create_app
from sitewell.cli.serving import opened_service
from sitewell.cli.terminal import say
from sitewell.errors import SitewellError
from sitewell.jobs.worker import working
from sitewell.service.settings import Settings
from sitewell.service.tenants import keys
from sitewell.ui import add_web_app

_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_LAST_REQUESTS_SECONDS = 3  # A stream that is cut after this can be resumed.


def run(arguments: Namespace) -> int:
    settings = Settings.from_environment(arguments.data)
    with opened_service(settings, arguments) as service, _bound(arguments.host, arguments.port) as listener:
        add_web_app(app := create_app(service))
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again when it has stopped, which would skip the drain.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        with working(service):
            host = f"[{arguments.host}]" if ":" in arguments.host else arguments.host
            address = f"http://{host}:{listener.getsockname()[1]}"
            if first_key := keys.ensure_first(service.store, settings.api_key):
                say(f"Your first API key, shown only this once: {first_key}")
            # A collection stops every request, so each is kept short. Most objects are those of the imports.
            gc.freeze()
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            listener.listen(config.backlog)
            say(f"Sitewell is at {address} - open it and sign in with an API key; sitewell keys create makes one.")
            server.run([listener])
    return 0


def _bound(host: str, port: int) -> socket.socket:
    """Before anything starts, so that a port in use stops nothing halfway."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise SitewellError(f"cannot listen on {host}, port {port}: {(error.strerror or '').lower()}") from None
    return listener
