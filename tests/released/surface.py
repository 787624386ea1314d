"""The public surface, one promise a line. Run this file to record it at a release."""

import argparse
import dataclasses
import inspect
import json
from pathlib import Path
from unittest.mock import patch

import sitewell
import sitewell.spider
from sitewell.api.app import create_app
from sitewell.cli import arguments
from sitewell.service.settings import Settings
from sitewell.service.sources.settings import SourceSettings
from sitewell.store.records import Reason

RECORD = Path(__file__).with_name("surface.json")


def library():
    for module in (sitewell, sitewell.spider):
        for name in module.__all__:
            yield f"{module.__name__}.{name}"
            if inspect.isfunction(value := getattr(module, name)):
                for place, each in enumerate(inspect.signature(value).parameters.values()):
                    where = "keyword" if each.kind is each.KEYWORD_ONLY else place
                    yield f"{name}({where}: {each.replace(annotation=each.empty)})"
    for name, field in sitewell.CrawlOptions.model_fields.items():
        yield f"CrawlOptions.{name}" + ("" if name == "user_agent" else f" = {field.default!r}")
    yield from (
        f"{kind.__name__}.{field.name}"
        for kind in (sitewell.Content, sitewell.Page)
        for field in dataclasses.fields(kind)
    )
    yield from (f"skip reason {reason}" for reason in Reason)


def command_line():
    parsers = []
    with patch.object(
        argparse.ArgumentParser,
        "parse_known_args",
        lambda parser, _: (parsers.append(parser) or argparse.Namespace(), []),
    ):
        arguments.parse(["doctor"])
    for name, parser in parsers[0]._subparsers._group_actions[0].choices.items():
        yield from (
            f"sitewell {name} {flag}"
            for action in parser._actions
            for flag in action.option_strings or action.choices or ()
        )
    yield from (f"SITEWELL_{name.upper()}" for name in Settings.model_fields)


def routes():
    description = create_app(None).openapi()
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} ?{each['name']}" for each in operation.get("parameters", ()) if each["in"] == "query")
    for name, form in description["components"]["schemas"].items():
        yield from (f"body {name}.{field}" for field in form.get("properties", ()))
    yield from (f"body settings.{name}" for name in SourceSettings.model_fields)


def surface():
    return sorted({*library(), *command_line(), *routes()})


if __name__ == "__main__":
    RECORD.write_text(json.dumps(surface(), indent=0) + "\n")
