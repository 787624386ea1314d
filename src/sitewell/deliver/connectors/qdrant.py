"""A Qdrant collection, through its REST API."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from yarl import URL

from sitewell import limits, urls
from sitewell.deliver.connectors.collection import PAGE_RECORDS, Listed, Record
from sitewell.deliver.connectors.vector_stores import Qdrant
from sitewell.deliver.sending import DeliveryError, Transports, as_json, without
from sitewell.fetch.failures import NETWORK_ERRORS, explained

# In strict mode, a filter can name no other field.
_INDEXED = ("knowledge_base", "knowledge_base_id", "document_id", "version")
_NOT_AN_ANSWER = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class _MissingError(DeliveryError):
    pass


@asynccontextmanager
async def opened(qdrant: Qdrant, owner_id: str, transports: Transports) -> AsyncIterator["QdrantCollection"]:
    yield QdrantCollection(qdrant, owner_id, transports)


class QdrantCollection:
    def __init__(self, qdrant: Qdrant, owner_id: str, transports: Transports) -> None:
        self._qdrant, self._owner_id, self._session = qdrant, owner_id, transports.session
        self._host = urls.split(qdrant.address).host
        self.name = f"the collection {qdrant.collection}"

    async def dimensions(self) -> int | None:
        info = await self._info()
        if info is None:
            return None
        with self._reading():
            vectors = info["config"]["params"].get("vectors") or {}
            if not isinstance(vectors.get("size"), int):
                raise DeliveryError(f"{self.name} has named vectors, and Sitewell writes an unnamed one; name another")
            return int(vectors["size"])

    async def prepare(self, dimensions: int) -> None:
        info = await self._info()
        if info is None:
            await self._ask("PUT", "", {"vectors": {"size": dimensions, "distance": "Cosine"}})
        with self._reading():
            missing = [name for name in _INDEXED if not info or name not in info["payload_schema"]]
        for name in missing:
            await self._ask("PUT", "/index?wait=true", {"field_name": name, "field_schema": "keyword"})

    async def rehearse(self, dimensions: int) -> None:
        if await self._info() is not None:
            await self._change("POST", "/points/delete", {"points": ["00000000-0000-0000-0000-000000000000"]})

    async def listed(self, document_ids: Sequence[str] | None, cursor: str | None) -> tuple[list[Listed], str | None]:
        body = {
            "filter": self._filter(document_ids),
            "offset": cursor,
            "limit": PAGE_RECORDS,
            "with_payload": Listed._fields[1:],
            "with_vector": False,
        }
        page = await self._ask("POST", "/points/scroll", body)
        with self._reading():
            following = page.get("next_page_offset")
            return list(map(_listed, page["points"])), None if following is None else str(following)[:36]

    async def put(self, records: Sequence[Record], vectors: Sequence[list[float]]) -> None:
        points = [
            {"id": record.id, "vector": vector, "payload": dict(zip(record._fields[1:], record[1:], strict=True))}
            for record, vector in zip(records, vectors, strict=True)
        ]
        await self._change("PUT", "/points", {"points": points})

    async def remove(self, document_ids: Sequence[str], *, but_versions: Sequence[str] = ()) -> None:
        kept = {"must_not": [{"key": "version", "match": {"any": but_versions}}]} if but_versions else {}
        await self._change("POST", "/points/delete", {"filter": self._filter(document_ids) | kept})

    def _filter(self, document_ids: Sequence[str] | None) -> dict[str, Any]:
        documents = [] if document_ids is None else [{"key": "document_id", "match": {"any": document_ids}}]
        return {"must": [{"key": "knowledge_base_id", "match": {"value": self._owner_id}}, *documents]}

    async def _info(self) -> Any:
        try:
            return await self._ask("GET", "")
        except _MissingError:
            return None

    async def _change(self, method: str, path: str, body: object) -> None:
        result = await self._ask(method, f"{path}?wait=true", body)
        with self._reading():
            if result["status"] != "completed":
                raise DeliveryError("Qdrant did not confirm a change in time")

    async def _ask(self, method: str, path: str, body: object = None) -> Any:
        status, reply = await self._request(method, path, None if body is None else as_json(body))
        if status == 200:
            with self._reading():
                return json.loads(reply)["result"]
        words, is_qdrants = reply[:300].decode(errors="replace"), False
        with suppress(*_NOT_AN_ANSWER):
            words, is_qdrants = str(json.loads(reply)["status"]["error"]), True
        problem = _MissingError if status == 404 and is_qdrants else DeliveryError
        raise problem(without([self._qdrant.api_key], f"Qdrant answered HTTP {status}: {words}"))

    async def _request(self, method: str, path: str, body: bytes | None) -> tuple[int, bytes]:
        url = URL(self._qdrant.target + path, encoded=True)
        headers = {"api-key": self._qdrant.api_key} if self._qdrant.api_key else {}
        try:
            async with self._session.request(method, url, data=body, headers=headers, allow_redirects=False) as reply:
                try:
                    await reply.content.readexactly(limits.BATCH_BYTES)
                except asyncio.IncompleteReadError as whole:
                    return reply.status, whole.partial
        except NETWORK_ERRORS as error:
            raise DeliveryError(str(explained(error, self._host, limits.DELIVERY_SECONDS))) from None
        raise DeliveryError(f"{self._host} sent more than was asked for")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _NOT_AN_ANSWER:
            raise DeliveryError(f"{self._host} does not answer as Qdrant's REST API does") from None


def _listed(point: dict[str, Any]) -> Listed:
    payload = point["payload"]
    return Listed(
        id=str(point["id"])[:64],
        document_id=str(payload.get("document_id"))[:64],
        version=str(payload.get("version"))[:64],
        chunk_count=int(payload.get("chunk_count", 0)),
    )
