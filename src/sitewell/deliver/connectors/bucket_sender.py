"""S3, Google Cloud Storage and Azure Blob Storage, through obstore."""

import asyncio
import re
from datetime import timedelta
from functools import lru_cache
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import AzureStore, GCSStore, S3Store

from sitewell import limits, urls
from sitewell.deliver.connectors.buckets import S3, Azure, Bucket, Gcs
from sitewell.deliver.sending import DeliveryError, Message, Transports, as_json, without
from sitewell.fetch.guard.addresses import REFUSAL

ObjectStore = S3Store | GCSStore | AzureStore

_ERRORS = (BaseError, OSError, ValueError)


class BucketSender:
    def __init__(self, bucket: Bucket, transports: Transports) -> None:
        self._bucket, self._transports = bucket, transports
        self._store: ObjectStore | None = None

    async def send(self, message: Message) -> None:
        host = re.sub(r"[^\w.-]", "_", urls.split(message.body["url"]).host)
        await self._put(self._bucket.object_name(f"{message.crawl_id}/{host}/{message.name}.json"), message.body)

    async def test(self) -> str:
        name = self._bucket.object_name("sitewell-test.json")
        await self._put(name, {"mode": "test"})
        assert self._store is not None
        try:
            await self._store.delete_async(name)
        except _ERRORS:  # Deliveries need no right to delete.
            return f"Sitewell wrote {name}, which it could not delete again."
        return f"Sitewell wrote {name} and deleted it again."

    async def _put(self, name: str, body: object) -> None:
        bucket = self._bucket
        try:
            self._store = self._store or await asyncio.to_thread(_opened, bucket, await self._transports.proxy.url())
            await self._store.put_async(
                name, as_json(body), attributes={"Content-Type": bucket.content_type}, use_multipart=False
            )
        except _ERRORS as error:
            secrets = [getattr(bucket, field) for field in bucket.secret_fields()]
            raise DeliveryError(without(secrets, _cause(bucket, str(error)))) from None


@lru_cache(maxsize=64)  # Each reads the machine's certificates, which takes as long as many deliveries.
def _opened(bucket: Bucket, proxy_url: str) -> ObjectStore:
    """With credentials and an endpoint given, obstore looks for none of the machine's own.

    It would still take settings from the environment, which a server clears of them as it starts.
    """
    common: dict[str, Any] = {
        "client_options": {
            "proxy_url": proxy_url,
            "allow_http": True,
            "timeout": timedelta(seconds=limits.DELIVERY_SECONDS),
        },
        "retry_config": {"max_retries": 0},
    }
    if isinstance(bucket, Gcs):  # It signs its own tokens, so only the endpoint is asked for anything.
        return GCSStore(bucket.bucket, base_url=bucket.address, service_account_key=bucket.service_account, **common)
    if isinstance(bucket, Azure):
        keys = {"access_key": bucket.account_key} if bucket.account_key else {"sas_token": bucket.sas_token}
        common["credential_provider"] = lambda: keys | {"expires_at": None}
        return AzureStore(bucket.container, account_name=bucket.account, endpoint=bucket.address, **common)
    assert isinstance(bucket, S3)
    keys = bucket.model_dump(include={"access_key_id", "secret_access_key"}) | {"token": bucket.session_token}
    common["credential_provider"] = lambda: keys | {"expires_at": None}
    return S3Store(
        bucket.bucket,
        region=bucket.region.lower(),
        endpoint=bucket.address,
        virtual_hosted_style_request=bucket.is_virtual_hosted,
        **common,
    )


def _cause(bucket: Bucket, text: str) -> str:
    host = urls.split(bucket.address).host
    text = re.sub(r"(https?://[^\s?]*)\?\S*", r"\1", text)  # Azure's signature is in the query.
    if REFUSAL in text:
        return f"{host} {REFUSAL}"
    if said := re.search(r"<Code>([^<]*)</Code>(?:\s*<Message>([^<\n]*))?", text):
        return f"{bucket.product} answered {said[1]}: {said[2] or ''}"
    if "TunnelUnsuccessful" in text:  # Over TLS, the proxy's reason does not get through.
        return f"{host} cannot be reached, or {REFUSAL}"
    if f"{host.rpartition(':')[0] or host} is unreachable" in text:
        return f"{host} cannot be reached"
    return text.partition("\n\nDebug source")[0]
