"""Knowledge bases as users name them."""

import re
import shutil
import unicodedata
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sitewell.deliver.destinations import Connectors, Webhook
from sitewell.errors import OptionError
from sitewell.folder.disk import STATE
from sitewell.folder.folder import opened
from sitewell.folder.subset import write_whole
from sitewell.page import timestamp
from sitewell.search import index
from sitewell.service import endings, schedules
from sitewell.service.forms import AnyCase, Form, Name, merged, read
from sitewell.service.imports import change_routes
from sitewell.service.keys import Caller
from sitewell.service.problems import ConflictError, NotFoundError
from sitewell.service.service import Service
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.server.records import Card, TaskKind

_RESERVED = "crawl-schedules"
_LONGEST_SLUG = 63


class Feed(Form):
    """Where every change of a knowledge base goes."""

    webhook: Webhook | None = None
    data_connectors: Connectors | None = None


class NewKnowledgeBase(Feed):
    slug: AnyCase[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=_LONGEST_SLUG)]] | None = None
    name: Name | None = None


class KnowledgeBaseChanges(Form):
    slug: AnyCase[str] | None = None
    name: Name | None = None
    webhook: dict[str, Any] | None = None
    data_connectors: dict[str, Any] | None = None


def find(service: Service, caller: Caller, slug: str, field: str | None = None) -> Card:
    if card := service.store.catalogue.one(tenant=caller.tenant, slug=slug.strip().lower()):
        return card
    raise NotFoundError("knowledge base", field)


def create(service: Service, caller: Caller, form: NewKnowledgeBase) -> Card:
    if (slug := form.slug or _slug_of(form.name or "")) in ("", _RESERVED):
        raise OptionError(
            "slug", f"{_RESERVED} is reserved" if slug else "is required, unless the name has Latin letters"
        )
    store, sealed = service.store, _sealed(service, caller, form)
    with store.transaction():
        store.database.lock("catalogue")
        if store.catalogue.one(tenant=caller.tenant, slug=slug):
            raise ConflictError(f"slug: there is already a knowledge base named {slug}")
        card = Card(
            caller.tenant, slug, KnowledgeBase.new(store.database).id, form.name or slug, sealed, service.clock()
        )
        store.catalogue.put(card)
    return card


def change(service: Service, caller: Caller, card: Card, changes: KnowledgeBaseChanges) -> Card:
    if changes.slug not in (None, card.slug):
        raise OptionError("slug", "cannot be changed, as links and schedules name it")
    sealed = card.sealed
    if given := changes.model_dump(include=set(Feed.model_fields), exclude_unset=True):
        sealed = _sealed(service, caller, read(Feed, "", merged(service.vault.open(sealed)["feed"], given)))
    return service.store.catalogue.change(card, name=changes.name or card.name, sealed=sealed)


def delete(service: Service, card: Card) -> None:
    store, base = service.store, service.store.base(card.knowledge_base_id)
    with schedules.changing(service), base.transaction():
        for job in store.jobs.all(knowledge_base_id=base.id):
            endings.erase(service, job)
        for source in store.sources.all(knowledge_base_id=base.id):
            store.source_pages.remove(source_id=source.id)
        for rows in (store.sources, store.schedules, store.catalogue):
            rows.remove(knowledge_base_id=base.id)
        store.tasks.remove(kind=TaskKind.INDEX, subject=str(base.id))
        index.forget(base)
        base.erase()


def export(service: Service, card: Card, scratch: Path) -> Path:
    """The Markdown folder as a zip, somewhere in `scratch`."""
    root = scratch / card.slug
    with opened(root) as folder:
        write_whole(service.store.base(card.knowledge_base_id), folder, card.name)
    shutil.rmtree(root / STATE)
    return Path(shutil.make_archive(str(root), "zip", root))


def shown(service: Service, card: Card) -> dict[str, Any]:
    feed = Feed.model_validate(service.vault.open(card.sealed)["feed"])
    return {
        "slug": card.slug,
        "name": card.name,
        "documents": service.store.base(card.knowledge_base_id).documents.count(),
        "webhook": feed.webhook and feed.webhook.shown(),
        "data_connectors": feed.data_connectors and feed.data_connectors.shown(),
        "created_at": timestamp(card.created_at),
    }


def _sealed(service: Service, caller: Caller, feed: Feed) -> str:
    routes = change_routes(feed.webhook, feed.data_connectors, caller.api_key)
    for route in routes:
        route.check(service.guard)
    return service.vault.seal(
        {"feed": feed.model_dump(include=set(Feed.model_fields)), "routes": [each.dump() for each in routes]}
    )


def _slug_of(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:_LONGEST_SLUG]
