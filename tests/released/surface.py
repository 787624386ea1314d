"""The public surface, one promise a line. Run this file at a release to record the part that the manual shows."""

import dataclasses
import inspect
import io
import json
import re
import tempfile
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path

from commands import ROOT
from stepping import Stepped

import sitewell
import sitewell.spider
from sitewell.cli import main
from sitewell.service.settings import Settings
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
    defaults = sitewell.CrawlOptions()
    for name in sitewell.CrawlOptions.model_fields:
        # The default user agent holds the version.
        yield f"CrawlOptions.{name}" + ("" if name == "user_agent" else f" = {getattr(defaults, name)!r}")
    for kind in (sitewell.Content, sitewell.Page):
        yield from (f"{kind.__name__}.{field.name}" for field in dataclasses.fields(kind))
    yield from (f"skip reason {reason}" for reason in Reason)


def command_line():
    for command in re.findall(r"(?m)^ {4}([a-z]+) ", _help()):
        yield f"sitewell {command}"
        usage = _help(command).partition("\n\n")[0]
        yield from (f"sitewell {command} {flag}" for flag in re.findall(r"--\w[\w-]*", usage))
        for choices in re.findall(r"(?<!\w )\{([\w,]+)\}", usage):  # Subcommands, not the values of a flag.
            yield from (f"sitewell {command} {choice}" for choice in choices.split(","))
    yield from (f"SITEWELL_{name.upper()}" for name in Settings.model_fields)


def _help(*command):
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main([*command, "--help"])
    return printed.getvalue()


def http():
    with tempfile.TemporaryDirectory() as folder, closing(Stepped(data=folder)) as server:
        description = server.api.get("/openapi.json")
        settings = server.api.get(f"{server.api.knowledge_base()}/sources/defaults")
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {re.sub(r'{.*?}', '{}', path)}"  # A client never sees a path parameter's name.
            yield route
            yield from (f"{route} ?{each['name']}" for each in operation.get("parameters", ()) if each["in"] == "query")
            for body in operation.get("requestBody", {}).get("content", {}).values():
                fields = _field_paths(body["schema"], description["components"]["schemas"])
                yield from (f"{route} body {field}" for field in fields)
    secrets = settings.pop("secrets")
    yield from (f"source setting {name}" for name in [*settings, *secrets])


def _field_paths(schema, named):
    """Such as `payload.webhook.url`, through lists and unions."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        yield from _field_paths(named[name], named | {name: {}})  # A form that holds itself is entered once.
    for part in [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ()), schema.get("items")]:
        yield from _field_paths(part, named) if part else ()
    for name, field in schema.get("properties", {}).items():
        yield name
        yield from (f"{name}.{inner}" for inner in _field_paths(field, named))


def surface():
    return {*library(), *command_line(), *http()}


def in_the_manual(promises):
    """Those whose last name the manual sets as code."""
    pages = [path.read_text("utf-8") for path in ROOT.glob("docs/*.md") if path.name != "architecture.md"]
    code = " ".join(each for page in pages for each in re.findall(r"(?ms)^```\w.*?^```$|`[^`\n]+`", page))
    shown = set(re.findall(r"[\w-]+", code))
    return [each for each in promises if re.findall(r"[\w-]+", each.partition("=")[0])[-1] in shown]


if __name__ == "__main__":
    RECORD.write_text(json.dumps(sorted(in_the_manual(surface())), indent=0) + "\n")
