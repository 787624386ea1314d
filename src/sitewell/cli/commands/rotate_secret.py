"""sitewell rotate-secret"""

from argparse import Namespace
from contextlib import nullcontext

from sitewell.cli.terminal import say
from sitewell.service.settings import Settings
from sitewell.service.storage import locked, open_store, rotate_secret


def run(arguments: Namespace) -> int:
    settings = Settings.from_environment(arguments.data)
    place = settings.existing_database()
    with nullcontext() if settings.database_url else locked(settings.data, f"stop the server on {settings.data} first"):
        store = open_store(settings, place)
        with store.database:
            count = rotate_secret(settings, store)
    say(f"Encrypted {count:,} values with the new secret. Earlier backups still need the old one.")
    if settings.secret_key:
        say("Now give SITEWELL_SECRET_KEY the new value for every process.")
    else:
        say(f"It is in {settings.secret_file}.")
    return 0
