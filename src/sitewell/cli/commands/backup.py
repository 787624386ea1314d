"""sitewell backup"""

from argparse import Namespace
from pathlib import Path

from sitewell.cli.terminal import say
from sitewell.service import backup
from sitewell.service.settings import Settings
from sitewell.service.storage import open_store


def run(arguments: Namespace) -> int:
    settings, target = Settings.from_environment(arguments.data), arguments.target.strip()
    with open_store(settings, settings.existing_database()).database as source:
        if "://" in target:
            copied = backup.to_postgres(source, target)
        else:
            copied = backup.to_folder(source, settings, Path(target).expanduser())
    say(f"Copied {copied:,} rows.")
    if settings.secret_key:
        say("The copy needs the same SITEWELL_SECRET_KEY.")
    elif "://" in target:
        say(f"Set SITEWELL_SECRET_KEY to the text in {settings.secret_file} wherever it is used.")
    return 0
