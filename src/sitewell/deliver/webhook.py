"""Webhooks, with their dialect's body and signature and the Standard Webhooks headers."""

import hmac
from datetime import UTC, datetime

import standardwebhooks

from sitewell import urls
from sitewell.deliver.destinations import FirecrawlWebhook, Webhook
from sitewell.deliver.sending import UNSUBSCRIBED, DeliveryError, Message, Transports, as_json


class WebhookSender:
    def __init__(self, webhook: Webhook | FirecrawlWebhook, api_key: str, transports: Transports) -> None:
        self._webhook, self._key, self._transports = webhook, api_key.encode(), transports

    async def send(self, message: Message) -> None:
        now = datetime.now(UTC)
        message_id, seconds = f"msg_{message.crawl_id}_{message.seq}", str(int(now.timestamp()))
        if isinstance(self._webhook, FirecrawlWebhook):
            body = as_json(message.body["payload"])
            headers = dict(self._webhook.headers) | {"X-Firecrawl-Signature": f"sha256={self._signature(body)}"}
        else:
            body = _spider_body(message)
            headers = {"X-Spider-Signature": f"t={seconds},v1={self._signature(f'{seconds}.'.encode() + body)}"}
        headers |= {
            "webhook-id": message_id,
            "webhook-timestamp": seconds,
            "webhook-signature": standardwebhooks.Webhook(self._key).sign(message_id, now, body),
        }
        status, _ = await self._transports.post(self._webhook.url, body, headers)
        if not 200 <= status < 300:
            raise DeliveryError(UNSUBSCRIBED if status == 410 else f"the receiver answered HTTP {status}")

    def _signature(self, signed: bytes) -> str:
        return hmac.new(self._key, signed, "sha256").hexdigest()


def _spider_body(message: Message) -> bytes:
    body, parts = dict(message.body), urls.split(message.body["url"])
    if "status" in body:
        body |= {"status_code": body.pop("status"), "pathname": parts.path}
        del body["error"]
    return as_json(body | {"domain": parts.host})
