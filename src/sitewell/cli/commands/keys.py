"""sitewell keys"""

from argparse import Namespace

from pydantic import ValidationError

from sitewell.cli.terminal import give, say
from sitewell.errors import OptionError, UsageError
from sitewell.page import timestamp
from sitewell.service.settings import Settings
from sitewell.service.storage import open_store
from sitewell.service.tenants import keys
from sitewell.service.tenants.keys import NewKey
from sitewell.store.server.records import ApiKey
from sitewell.store.server.store import Store
from sitewell.validation import problems_of

_FLAGS = {
    "name": "--name",
    "read_only": "--read-only",
    "knowledge_bases": "--knowledge-base",
    "expires_at": "--expires",
}


def run(arguments: Namespace) -> int:
    settings = Settings.from_environment(arguments.data)
    given = {field: getattr(arguments, field) for field in _FLAGS if field in arguments}
    if given and arguments.action != "create":
        raise UsageError(f"{_FLAGS[next(iter(given))]} goes only with sitewell keys create")
    store = open_store(settings, settings.existing_database())
    with store.database:
        if arguments.action == "create":
            _create(store, arguments.whose or keys.FIRST_TENANT, given)
        elif arguments.action == "list":
            found = store.keys.where(tenant=arguments.whose.lower()) if arguments.whose else store.keys.where()
            for key in sorted(found, key=lambda each: (each.tenant, each.created_at)):
                give(_line(key))
        elif arguments.whose:
            keys.revoke(store, arguments.whose)
        else:
            raise UsageError("say which key, as in: sitewell keys revoke ID")
    return 0


def _create(store: Store, tenant: str, given: dict[str, object]) -> None:
    try:
        key, api_key = keys.create(store, tenant, NewKey.model_validate(given))
    except ValidationError as error:
        problem = next(iter(problems_of(error.errors()).values()))
        raise UsageError(f"{_FLAGS[str(error.errors()[0]['loc'][0])]}: {problem}") from None
    except OptionError as error:
        raise UsageError(f"{_FLAGS[error.field]}: {error.problem}") from None
    for slug in key.slugs or ():
        if store.catalogue.one(tenant=key.tenant, slug=slug) is None:
            say(f"The tenant {key.tenant} has no knowledge base named {slug} yet.")
    say(f"Key {key.id} of the tenant {key.tenant}, shown only this once:")
    give(api_key)


def _line(key: ApiKey) -> str:
    columns = (
        key.id,
        key.tenant,
        timestamp(key.created_at),
        "read-only" if key.is_read_only else "read-write",
        "*" if key.slugs is None else ",".join(key.slugs),
        f"expires {timestamp(key.expires_at)}" if key.expires_at else "never expires",
        f"used {timestamp(key.used_at)}" if key.used_at else "never used",
        key.name or "",
    )
    return "\t".join(columns)
