"""The program. Unlike `cli.main`, it has the process to itself."""

import gc
import os

from sitewell.cli import main

# The default, 700, has the collector go through all that the imports made, again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def run() -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every installed package.
    status = main()
    gc.freeze()  # Or Python would collect everything once more as it exits.
    return status


if __name__ == "__main__":
    raise SystemExit(run())
