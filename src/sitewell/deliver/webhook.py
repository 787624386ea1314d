"""Webhooks, with Spider's bodies and signature and the Standard Webhooks headers."""

import hmac
from datetime import UTC, datetime
from typing import Any

import standardwebhooks

from sitewell import urls
from sitewell.deliver.destinations import Webhook
from sitewell.deliver.sending import UNSUBSCRIBED, DeliveryError, Message, Transports, as_json


class WebhookSender:
    def __init__(self, webhook: Webhook, api_key: str, transports: Transports) -> None:
        self._url, self._key, self._transports = webhook.url, api_key.encode(), transports

    async def send(self, message: Message) -> None:
        body, now = as_json(_spider_body(message)), datetime.now(UTC)
        message_id, seconds = f"msg_{message.crawl_id}_{message.seq}", str(int(now.timestamp()))
        signature = hmac.new(self._key, f"{seconds}.".encode() + body, "sha256").hexdigest()
        headers = {
            "X-Spider-Signature": f"t={seconds},v1={signature}",
            "webhook-id": message_id,
            "webhook-timestamp": seconds,
            "webhook-signature": standardwebhooks.Webhook(self._key).sign(message_id, now, body),
        }
        status, _ = await self._transports.post(self._url, body, headers)
        if not 200 <= status < 300:
            raise DeliveryError(UNSUBSCRIBED if status == 410 else f"the receiver answered HTTP {status}")


def _spider_body(message: Message) -> dict[str, Any]:
    body, parts = dict(message.body), urls.split(message.body["url"])
    if "status" in body:
        body |= {"status_code": body.pop("status"), "pathname": parts.path}
        del body["error"]
    return body | {"domain": parts.host}
