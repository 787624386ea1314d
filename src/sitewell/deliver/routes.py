"""A destination with all that a delivery to it needs, in a form that can be stored."""

from dataclasses import dataclass
from typing import Any, Self

from sitewell import urls
from sitewell.deliver.connectors.buckets import Bucket
from sitewell.deliver.connectors.providers import PROVIDERS, Connectors
from sitewell.deliver.connectors.supabase import Supabase, SupabaseSender
from sitewell.deliver.destinations import WEBHOOKS, Destination, FirecrawlWebhook, Subscription, Webhook
from sitewell.deliver.sending import Connector, Sender, Transports
from sitewell.errors import OptionError
from sitewell.fetch.guard.addresses import Guard, RefusedError

DESTINATIONS: dict[str, type[Destination]] = {**WEBHOOKS, **PROVIDERS}


@dataclass(frozen=True)
class Route:
    destination: Destination
    subscription: Subscription
    api_key: str  # That set it up, if known. It signs a webhook, and nothing is sent once it is no longer valid.

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        destination = DESTINATIONS[stored["kind"]].model_validate(stored["destination"])
        return cls(destination, Subscription.model_validate(stored["wishes"]), stored["api_key"])

    def dump(self) -> dict[str, Any]:
        return {
            "kind": self.destination.kind,
            "destination": self.destination.model_dump(),
            "wishes": self.subscription.model_dump(),
            "api_key": self.api_key,
        }

    def check(self, guard: Guard) -> None:
        try:
            guard.check_plainly(self.destination.address)
        except RefusedError as error:
            field = "webhook" if self.destination.kind in WEBHOOKS else f"data_connectors.{self.destination.kind}"
            raise OptionError(field, f"{urls.split(self.destination.address).host} {error}") from None

    def sender(self, transports: Transports) -> Sender:
        # Imported here, as each has a library that most servers never need.
        match self.destination:
            case Webhook() | FirecrawlWebhook():
                from sitewell.deliver.webhook import WebhookSender

                return WebhookSender(self.destination, self.api_key, transports)
        return self.connector(transports)

    def connector(self, transports: Transports) -> Connector:
        if isinstance(self.destination, Bucket):
            from sitewell.deliver.connectors.bucket_sender import BucketSender

            return BucketSender(self.destination, transports)
        assert isinstance(self.destination, Supabase)
        return SupabaseSender(self.destination, transports)


def routes_of(
    webhook: Webhook | None, connectors: Connectors | None, api_key: str, *, unasked: Subscription
) -> list[Route]:
    """`unasked` is what a destination gets if it sets no flag."""
    routes = []
    if webhook and (subscription := _subscription(webhook, unasked)) != Subscription():
        routes.append(Route(webhook, subscription, api_key))
    if connectors and (providers := list(connectors.providers())):
        subscription = _subscription(connectors, unasked).model_copy(
            update={"on_website_status": False, "on_error": False}
        )
        if not subscription.wants_pages:
            raise OptionError("data_connectors", "on_find or on_find_metadata must be true, beside the providers")
        routes += [Route(provider, subscription, api_key) for provider in providers]
    return routes


def _subscription(given: Subscription, unasked: Subscription) -> Subscription:
    subscription = Subscription.model_validate(given.model_dump(include=set(Subscription.model_fields)))
    return unasked if subscription == Subscription() else subscription
