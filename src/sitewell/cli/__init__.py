"""The command line. Each command's module is imported only when it runs, so `--help` is quick."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from sitewell.cli.arguments import flag_for, parse
from sitewell.cli.terminal import say
from sitewell.errors import OptionError, SitewellError, UsageError

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = parse(argv)
        status: int = import_module(f"sitewell.cli.{arguments.command}_command").run(arguments)
        sys.stdout.flush()
        return status
    except OptionError as error:
        say(f"sitewell: {flag_for(error.field)}: {error.problem}")
        return WRONG_USAGE
    except SitewellError as error:
        say(f"sitewell: {error}")
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Without this, Python would try standard output again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # The reader, such as `head`, has all that it wants.
            return 0
        say(f"sitewell: {error}")
        return FAILED
