"""A test that takes `database_url`, `server`, `api` or `stepped` runs on both databases."""

import uuid
from contextlib import closing
from pathlib import Path

import pytest
from commands import ROOT, program
from servers import SECRET, Postgres, Sitewell

from sitewell.service.tenants import keys
from sitewell.store.server.store import Store

DATABASES = ("sqlite", "postgresql")


@pytest.fixture(scope="session")
def postgres():
    cluster = Postgres().start()
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def pgvector():
    """A PostgreSQL that has the extension, from where .ci/run installs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(program(ROOT / ".cache/pgvector/bin/initdb")).parent), prepend=":")
        cluster = Postgres().start()
    yield cluster
    cluster.close()


def _new_database(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


@pytest.fixture(params=DATABASES)
def database_url(request):
    """Of an empty database. None for SQLite."""
    return _new_database(request)


@pytest.fixture(scope="module")
def running_servers(tmp_path_factory):
    """The tests of a file share them. They are kept no longer, as an idle one takes up to a tenth of a core."""
    running = {}

    def server_on(request):
        if request.param not in running:
            running[request.param] = Sitewell(tmp_path_factory.mktemp("server"), _new_database(request)).start()
        return running[request.param]

    yield server_on
    for each in running.values():
        each.stop()
    for each in running.values():
        assert "traceback" not in each.log, each.log[each.log.index("traceback") :][:4000]


@pytest.fixture(params=DATABASES)
def server(request, running_servers):
    """Shared with other tests. It may reach loopback."""
    return running_servers(request)


@pytest.fixture
def new_tenant(server):
    """Gives a client of a tenant that has nothing yet."""

    def make():
        store = Store(server.database_url or server.data / "sitewell.db")
        with store.database:
            return server.api(keys.create(store, uuid.uuid4().hex)[1])

    return make


@pytest.fixture
def api(new_tenant):
    return new_tenant()


@pytest.fixture
def own_server(tmp_path):
    """For a test that kills a server or needs other settings. Takes the arguments of `Sitewell` after the first."""
    started = []

    def start(*arguments, folder=tmp_path, wait=True, **options):
        started.append(Sitewell(folder, *arguments, **options))
        return started[-1].start(wait=wait)

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def stepped(tmp_path, database_url):
    """Gives a server in this process, whose clock and work move only when the test says so."""
    from stepping import Stepped

    started = []

    def start(**settings):
        started.append(Stepped(data=tmp_path, database_url=database_url, secret_key=SECRET, **settings))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    from destinations import Minio

    store = Minio(tmp_path_factory.mktemp("minio")).start()
    yield store
    store.stop()


@pytest.fixture
def receiver():
    from destinations import Receiver

    with closing(Receiver()) as listening:
        yield listening
