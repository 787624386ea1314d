"""S3 and its compatibles: one JSON page an object."""

import re
from datetime import timedelta
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from sitewell import limits, urls
from sitewell.deliver.destinations import S3
from sitewell.deliver.sending import DeliveryError, Message, Transports, as_json, without
from sitewell.fetch.guard.addresses import REFUSAL


class S3Sender:
    def __init__(self, s3: S3, transports: Transports) -> None:
        self._s3, self._transports = s3, transports
        self._store: S3Store | None = None

    async def send(self, message: Message) -> None:
        s3, host = self._s3, re.sub(r"[^\w.-]", "_", urls.split(message.body["url"]).host)
        key = f"{s3.prefix.lstrip('/')}{message.crawl_id}/{host}/{message.name}.json"
        await self._put(key, message.body)

    async def test(self) -> str:
        key = f"{self._s3.prefix.lstrip('/')}sitewell-test.json"
        await self._put(key, {"mode": "test"})
        assert self._store is not None
        try:
            await self._store.delete_async(key)
        except (BaseError, OSError):  # Deliveries need no right to delete.
            return f"Sitewell wrote {key}, which it could not delete again."
        return f"Sitewell wrote {key} and deleted it again."

    async def _put(self, key: str, body: object) -> None:
        s3 = self._s3
        try:
            self._store = self._store or self._opened(await self._transports.proxy.url())
            await self._store.put_async(
                key, as_json(body), attributes={"Content-Type": s3.content_type}, use_multipart=False
            )
        except (BaseError, OSError, ValueError) as error:
            raise DeliveryError(without([s3.secret_access_key, s3.session_token], self._cause(error))) from None

    def _opened(self, proxy_url: str) -> S3Store:
        s3 = self._s3
        # With a provider and an endpoint given, obstore looks for no credentials of the machine's own.
        return S3Store(
            s3.bucket,
            region=s3.region.lower(),
            endpoint=s3.address.rstrip("/"),
            credential_provider=self._credentials,
            client_options={
                "proxy_url": proxy_url,
                "allow_http": True,
                "timeout": timedelta(seconds=limits.DELIVERY_SECONDS),
            },
            retry_config={"max_retries": 0},
        )

    def _credentials(self) -> Any:
        given = self._s3.model_dump(include={"access_key_id", "secret_access_key"})
        return given | {"token": self._s3.session_token, "expires_at": None}

    def _cause(self, error: Exception) -> str:
        text, host = str(error), urls.split(self._s3.address).host
        if REFUSAL in text:
            return f"{host} {REFUSAL}"
        if said := re.search(r"<Code>([^<]*)</Code>(?:\s*<Message>([^<]*))?", text):
            return f"S3 answered {said[1]}: {said[2] or ''}"
        if "TunnelUnsuccessful" in text:  # Over TLS, the proxy's reason does not get through.
            return f"{host} cannot be reached, or {REFUSAL}"
        return text.partition("\n\nDebug source")[0]
