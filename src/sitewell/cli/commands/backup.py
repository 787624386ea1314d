"""sitewell backup"""

from argparse import Namespace
from pathlib import Path

from sitewell.cli.terminal import say
from sitewell.errors import UsageError
from sitewell.service import backup
from sitewell.service.settings import Settings
from sitewell.service.storage import NEXT_SECRET, open_store, vault_for, was_served


def run(arguments: Namespace) -> int:
    settings, target = Settings.from_environment(arguments.data), arguments.target.strip()
    store = open_store(settings, settings.existing_database())
    with store.database as source:
        if not was_served(store):  # A mistyped URL must not replace a good backup with an empty one.
            raise UsageError("no server has used this database, so there is nothing to back up")
        if not settings.secret_key and (settings.data / NEXT_SECRET).exists():
            vault_for(settings, store)  # It ends a rotation that was cut short, so the right secret is copied.
        if "://" in target:
            copied = backup.to_postgres(source, target)
        else:
            copied = backup.to_folder(store, settings, Path(target).expanduser())
    say(f"Copied {copied:,} rows.")
    if settings.secret_key:
        say("The copy needs the same SITEWELL_SECRET_KEY.")
    elif "://" in target:
        say(f"Set SITEWELL_SECRET_KEY to the text in {settings.secret_file} wherever it is used.")
    return 0
