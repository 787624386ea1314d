"""A PostgreSQL table with pgvector's column type."""

import asyncio
import json
import os
import ssl
import sys
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from sitewell import limits
from sitewell.deliver.connectors.collection import PAGE_RECORDS, Listed, Record
from sitewell.deliver.connectors.vector_stores import Pgvector
from sitewell.deliver.sending import DeliveryError, without
from sitewell.fetch.guard.addresses import REFUSAL, Guard, RefusedError
from sitewell.fetch.guard.tunnel import Tunnel

Result = TypeVar("Result")

_MOST_INDEXED_DIMENSIONS = 2_000  # HNSW takes no more.
_MOST_CALLS = 8  # At once, to one address.
_NO_FILE = f"{os.devnull}/none"

# libpq takes whatever is not given from the environment and the home folder, which are the operator's.
_NOTHING_AMBIENT = {
    "passfile": _NO_FILE,
    "sslcertmode": "disable",
    "sslcert": _NO_FILE,
    "sslkey": _NO_FILE,
    "sslcrl": _NO_FILE,
    "sslnegotiation": "postgres",
    "gssencmode": "disable",
    "require_auth": "none,password,md5,scram-sha-256",
    "channel_binding": "prefer",
    "target_session_attrs": "any",
    "options": "",
    "application_name": "sitewell",
    "client_encoding": "UTF8",
}

_TABLE = """
CREATE TABLE {table} (
  id uuid PRIMARY KEY,
  knowledge_base text NOT NULL,
  knowledge_base_id text NOT NULL,
  document_id text NOT NULL,
  version text NOT NULL,
  chunk_count integer NOT NULL,
  position integer NOT NULL,
  chunk_id text NOT NULL,
  url text NOT NULL,
  title text NOT NULL,
  heading text NOT NULL,
  headings text[] NOT NULL,
  text text NOT NULL,
  embedding {schema}.vector({dimensions}) NOT NULL
);
CREATE INDEX ON {table} (document_id)
"""
_DIMENSIONS = """
SELECT (SELECT atttypmod FROM pg_attribute WHERE attrelid = found AND attname = 'embedding' AND NOT attisdropped)
FROM to_regclass(%s) AS found WHERE found IS NOT NULL
"""
_EXTENSION = "SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'"
_COLUMNS = (*Record._fields, "embedding")
_PUT = (
    f"INSERT INTO {{table}} ({', '.join(_COLUMNS)}) VALUES ({', '.join('%s' for _ in _COLUMNS)}) "
    f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _COLUMNS[1:])}"
)


@asynccontextmanager
async def opened(pgvector: Pgvector, owner_id: str, guard: Guard) -> AsyncIterator["PgvectorTable"]:
    dsn = pgvector.dsn
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(limits.DELIVERY_SECONDS):
                tunnel = await stack.enter_async_context(Tunnel(guard, dsn.host, dsn.port))
        except RefusedError:
            raise DeliveryError(f"{dsn.host} {REFUSAL}") from None
        except (OSError, ValueError) as error:
            raise DeliveryError(f"cannot connect to {dsn.authority}: {_why_not(error)}") from None
        table = PgvectorTable(pgvector, owner_id, tunnel)
        await table.connect()
        stack.callback(table.close)
        yield table


def _why_not(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number is None:
        return "it did not answer"
    return os.strerror(number).lower() if number > 0 else "the name did not resolve"


def _storable(value: object) -> object:
    """SQLite takes a NUL, and here one would hold up all that comes after it."""
    if isinstance(value, list):
        return list(map(_storable, value))
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


class PgvectorTable:
    def __init__(self, pgvector: Pgvector, owner_id: str, tunnel: Tunnel) -> None:
        self._pgvector, self._owner_id, self._tunnel = pgvector, owner_id, tunnel
        self._table = Identifier(*pgvector.table.split("."))
        self.name = f"the table {pgvector.table}"

    async def connect(self) -> None:
        dsn, tunnel = self._pgvector.dsn, self._tunnel
        is_private = not Guard().allows(tunnel.peer)
        default_mode = "verify-full" if "sslrootcert" in dsn.options else "prefer" if is_private else "require"
        fields: dict[str, Any] = _NOTHING_AMBIENT | {"sslmode": default_mode} | dsn.options
        authorities = ssl.get_default_verify_paths().cafile or "system"  # psycopg's own OpenSSL may look elsewhere.
        fields["sslrootcert"] = authorities if fields["sslmode"].startswith("verify") else _NO_FILE
        fields |= {"host": dsn.host, "hostaddr": "127.0.0.1", "port": tunnel.port, "dbname": dsn.database}
        fields |= {"user": dsn.user, "password": self._pgvector.password or ""}
        # A pooler may give each transaction another session, so nothing is prepared.
        self._connection = await self._run(partial(psycopg.connect, autocommit=True, prepare_threshold=None, **fields))

    def close(self) -> None:
        if self._call.outcome.done():  # Or a thread still has it, and drops it when the tunnel is cut.
            self._connection.close()

    async def dimensions(self) -> int | None:
        rows = await self._run(partial(self._rows, _DIMENSIONS, self._table.as_string()))
        if rows and not (isinstance(rows[0][0], int) and rows[0][0] > 0):
            raise DeliveryError(f"{self.name} has no column embedding vector(N); name another, for Sitewell to make")
        return rows[0][0] if rows else None

    async def prepare(self, dimensions: int) -> None:
        def create() -> None:
            with self._connection.transaction():
                self._create(dimensions)

        await self._run(create)

    async def rehearse(self, dimensions: int) -> None:
        def write_nothing() -> None:
            with self._connection.transaction(force_rollback=True):
                self._create(dimensions)
                blank = Record("0" * 32, "", self._owner_id, "", "", 0, 0, "", "", "", "", [], "")
                self._rows(_PUT, *blank, json.dumps([1] * dimensions))
                self._rows("DELETE FROM {table} WHERE id = %s", blank.id)

        await self._run(write_nothing)

    async def listed(self, document_ids: Sequence[str] | None, cursor: str | None) -> tuple[list[Listed], str | None]:
        conditions = {
            "knowledge_base_id = %s": self._owner_id,
            "document_id = ANY(%s)": None if document_ids is None else list(document_ids),
            "id > %s": cursor,
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        query = f"SELECT {', '.join(Listed._fields)} FROM {{table}} WHERE {' AND '.join(given)} ORDER BY id LIMIT %s"
        rows = await self._run(partial(self._rows, query, *given.values(), PAGE_RECORDS))
        found = [Listed(str(row[0]), str(row[1])[:64], str(row[2])[:64], row[3]) for row in rows]
        return found, found[-1].id if len(found) == PAGE_RECORDS else None

    async def put(self, records: Sequence[Record], vectors: Sequence[list[float]]) -> None:
        def write() -> None:
            rows = [
                (*map(_storable, record), json.dumps(vector)) for record, vector in zip(records, vectors, strict=True)
            ]
            with self._connection.transaction(), self._connection.cursor() as cursor:
                cursor.executemany(SQL(_PUT).format(table=self._table), rows)

        await self._run(write)

    async def remove(self, document_ids: Sequence[str], *, but_versions: Sequence[str] = ()) -> None:
        query = "DELETE FROM {table} WHERE knowledge_base_id = %s AND document_id = ANY(%s) AND version <> ALL(%s)"
        await self._run(partial(self._rows, query, self._owner_id, list(document_ids), list(but_versions)))

    def _create(self, dimensions: int) -> None:
        if self._rows(_DIMENSIONS, self._table.as_string()):
            return
        if not self._rows(_EXTENSION):
            try:
                self._rows("CREATE EXTENSION vector")
            except (psycopg.errors.InsufficientPrivilege, psycopg.NotSupportedError, psycopg.errors.UndefinedFile):
                raise DeliveryError(
                    "the database lacks pgvector; have its administrator install it and run CREATE EXTENSION vector"
                ) from None
        names = {"table": self._table, "schema": Identifier(self._rows(_EXTENSION)[0][0])}
        self._connection.execute(SQL(_TABLE).format(dimensions=Literal(dimensions), **names))
        if self._rows("SELECT 1 FROM pg_roles WHERE rolname = 'anon'"):  # Supabase may publish a new table.
            self._rows("ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        if dimensions <= _MOST_INDEXED_DIMENSIONS:
            index = SQL("CREATE INDEX ON {table} USING hnsw (embedding {schema}.vector_cosine_ops)")
            self._connection.execute(index.format(**names))

    def _rows(self, query: str, *values: object) -> list[Any]:
        cursor = self._connection.execute(SQL(query).format(table=self._table), values)
        return cursor.fetchall() if cursor.description else []

    async def _run(self, work: Callable[[], Result]) -> Result:
        self._tunnel.bytes_left = limits.BATCH_BYTES
        self._call = call = _Call(work, self._tunnel.peer)
        try:
            result: Result = await asyncio.wait_for(asyncio.wrap_future(call.outcome), limits.DELIVERY_SECONDS)
        except TimeoutError:
            call.abandon()
            raise DeliveryError(f"PostgreSQL gave no answer within {limits.DELIVERY_SECONDS} s") from None
        except psycopg.Error as error:
            # libpq begins with the tunnel's address, which would only mislead.
            words = (error.diag.message_primary or str(error).partition("\n")[0]).rpartition(" failed: ")[2]
            cause = f"PostgreSQL at {self._pgvector.dsn.authority}: {words.removeprefix('FATAL:')}"
            raise DeliveryError(without([self._pgvector.password], cause)) from None
        return result


class _Call(threading.Thread):
    """Into libpq. A server can make it hash a password for hours, and nothing interrupts that."""

    def __init__(self, work: Callable[[], object], peer: str) -> None:
        super().__init__(name="pgvector", daemon=True)
        self._work, self._peer = work, peer
        if sum(isinstance(each, _Call) and each._peer == peer for each in threading.enumerate()) >= _MOST_CALLS:
            raise DeliveryError(f"PostgreSQL at {peer} has yet to answer {_MOST_CALLS} earlier calls")
        self.outcome: Future[Any] = Future()
        self.outcome.set_running_or_notify_cancel()
        self.start()

    def run(self) -> None:
        try:
            self.outcome.set_result(self._work())
        except Exception as error:  # noqa: BLE001 (whoever waits gets it)
            self.outcome.set_exception(error)

    def abandon(self) -> None:
        """From now on it gets only the time that nothing else wants."""
        if sys.platform == "linux" and self.native_id and self.is_alive():
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.native_id, 19)
