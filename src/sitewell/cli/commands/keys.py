"""sitewell keys"""

from argparse import Namespace

from sitewell.cli.terminal import give, say
from sitewell.errors import UsageError
from sitewell.page import timestamp
from sitewell.service.settings import Settings
from sitewell.service.storage import open_store
from sitewell.service.tenants import keys


def run(arguments: Namespace) -> int:
    settings = Settings.from_environment(arguments.data)
    if arguments.action == "create" and not settings.database_url:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    store = open_store(settings, settings.database if arguments.action == "create" else settings.existing_database())
    with store.database:
        if arguments.action == "create":
            record, api_key = keys.create(store, arguments.name or keys.FIRST_TENANT)
            say(f"Key {record.id} of the tenant {record.tenant}, shown only this once:")
            give(api_key)
        elif arguments.action == "list":
            for record in sorted(store.keys.where(), key=lambda each: (each.tenant, each.created_at)):
                give(f"{record.id}\t{record.tenant}\t{timestamp(record.created_at)}")
        elif arguments.name:
            keys.revoke(store, arguments.name)
        else:
            raise UsageError("say which key, as in: sitewell keys revoke ID")
    return 0
