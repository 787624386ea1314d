"""Supabase: one row a page, through PostgREST."""

from typing import Annotated, ClassVar
from urllib.parse import quote

from pydantic import Field

from sitewell import urls
from sitewell.deliver.destinations import Destination, Secret, WebUrl
from sitewell.deliver.sending import DeliveryError, Message, Transports, as_json, without


class Supabase(Destination):
    kind: ClassVar[str] = "supabase"

    url: WebUrl
    anon_key: Secret = Field(repr=False)
    table: Annotated[str, Field(pattern=r"^\w[\w -]{0,62}$")]

    @property
    def address(self) -> str:
        return self.url

    @property
    def target(self) -> str:
        return f"{super().target} {self.table}"


class SupabaseSender:
    def __init__(self, supabase: Supabase, transports: Transports) -> None:
        self._key, self._transports = supabase.anon_key, transports
        parts = urls.split(supabase.url)
        root = parts.origin + parts.path.rstrip("/").removesuffix("/rest/v1")
        self._url = f"{root}/rest/v1/{quote(supabase.table, safe='')}?on_conflict=id"

    async def send(self, message: Message) -> None:
        rest = dict(message.body)
        row = {name: rest.pop(name, None) for name in ("crawl_id", "url", "status", "content")}
        if isinstance(row["content"], dict):
            row["content"] = as_json(row["content"]).decode()
        await self._insert({"id": message.name, **row, "details": rest})

    async def test(self) -> str:
        await self._insert([])
        return "Supabase accepted an insert of no rows, so the key and the table are right."

    async def _insert(self, rows: object) -> None:
        headers = {
            "apikey": self._key,
            "Authorization": f"Bearer {self._key}",
            "Prefer": "resolution=ignore-duplicates,return=minimal",
        }
        status, words = await self._transports.post(self._url, as_json(rows), headers)
        if not 200 <= status < 300:
            raise DeliveryError(without([self._key], f"Supabase answered HTTP {status}: {words}"))
