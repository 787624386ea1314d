"""Writes an OpenAPI 3 or Swagger 2 file as a reference: every operation, with its parameters, fields and answers."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import Any
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.html.parsing import decode
from sitewell.extraction.settings import RawPage, Settings
from sitewell.extraction.webpages import read_fragment
from sitewell.page import Content

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_LIMITS = "default minimum maximum minLength maxLength minItems maxItems pattern example".split()  # noqa: SIM905
_FLAGS = {"deprecated": "Deprecated.", "readOnly": "Read only.", "writeOnly": "Write only.", "nullable": "May be null."}
_DEEPEST = 8
_MOST_STEPS = 2_000_000  # References and YAML's aliases can multiply a small file without end.
_MOST_VALUE_PARTS = 2_000
_HEADING_TAG = re.compile(r"<(/?)h([1-6])>")
_MARKDOWN = MarkdownIt("commonmark").enable("table")

Node = dict[str, Any]


def read_description(source: RawPage, settings: Settings) -> Content:
    description = _parsed(decode(source._replace(charset=source.charset or "utf-8")))
    html, length = [], 0
    for piece in _Reference(description).pieces():
        html.append(piece)
        if (length := length + len(piece)) > 5 * limits.PAGE_BYTES:
            raise PageError(f"its reference would be longer than {5 * limits.PAGE_BYTES // limits.MB} MB")
    content = read_fragment("".join(html), source.url, settings)
    return replace(content, description=_text(_node(description.get("info")).get("summary")) or None)


def _parsed(text: str) -> Node:
    try:
        value = json.loads(text) if text.lstrip().startswith("{") else yaml.load(text, _Loader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise PageError(f"the OpenAPI file is broken: {' '.join(str(error).split())[:200]}") from None
    if not isinstance(value, dict) or not ("openapi" in value or "swagger" in value):
        raise PageError("it is not an OpenAPI file: it has no `openapi` or `swagger` field")
    return value


class _Loader(yaml.CSafeLoader):
    """Reads YAML 1.2, as OpenAPI asks: `NO` is a country and not false, and a date or a key stays text."""

    yaml_implicit_resolvers = {
        start: [each for each in resolvers if each[0].endswith(("merge", "null"))]
        for start, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"(?:true|false)$"), list("tf"))
_Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"-?(?:0|[1-9]\d*)$"), list("-0123456789"))
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"-?\d+\.\d*[1-9]$"), list("-0123456789"))


class _Reference:
    def __init__(self, description: Node) -> None:
        self._description = description
        self._steps = 0

    def pieces(self) -> Iterator[str]:
        description = self._description
        info = _node(description.get("info"))
        yield f"<h1>{escape(_text(info.get('title')) or 'API reference')}</h1>"
        yield _line("Version", info.get("version")) + _prose(info.get("description"), below=1)
        for server in map(_node, _list(description.get("servers"))):
            yield _line("Server", server.get("url")) + _prose(server.get("description"))
        yield _line("Server", _text(description.get("host")) + _text(description.get("basePath")))
        yield from self._authentication()
        groups: dict[str, list[tuple[str, str, Node, Node]]] = {}
        for kind in ("paths", "webhooks"):
            for path, each in _node(description.get(kind)).items():
                item = self._resolved(each)
                for method in filter(_METHODS.__contains__, item):
                    operation = _node(item[method])
                    tags = _list(operation.get("tags")) or ["Webhooks" if kind == "webhooks" else "Operations"]
                    groups.setdefault(_text(tags[0]), []).append((method, path, operation, item))
        notes = {_text(tag.get("name")): tag.get("description") for tag in map(_node, _list(description.get("tags")))}
        for tag in dict.fromkeys([*notes, *groups]):
            yield f"<h2>{escape(tag)}</h2>{_prose(notes.get(tag), below=2)}"
            for entry in groups.get(tag, ()):
                yield from self._operation(*entry)
        schemas = _node(_node(description.get("components")).get("schemas") or description.get("definitions"))
        yield "<h2>Schemas</h2>" if schemas else ""
        for name, schema in schemas.items():
            yield f"<h3>{escape(name)}</h3>{self._schema(schema)}"

    def _authentication(self) -> Iterator[str]:
        components = _node(self._description.get("components"))
        schemes = _node(components.get("securitySchemes") or self._description.get("securityDefinitions"))
        yield "<h2>Authentication</h2>" if schemes else ""
        for name, each in schemes.items():
            scheme = self._resolved(each)
            yield f"<h3>{escape(name)}</h3>{_prose(scheme.get('description'))}"
            for part in (scheme, *map(_node, _node(scheme.get("flows")).values())):
                for key in ("type", "scheme", "in", "name", "authorizationUrl", "tokenUrl", "openIdConnectUrl"):
                    yield _line(key, part.get(key))
                scopes = [[_code(scope), _prose(says)] for scope, says in _node(part.get("scopes")).items()]
                yield _table(("Scope", "Description"), scopes)

    def _operation(self, method: str, path: str, operation: Node, item: Node) -> Iterator[str]:
        summary = _text(operation.get("summary") or item.get("summary"))
        yield f"<h3>{_code(f'{method.upper()} {path}')} {escape(summary)}</h3>"
        yield "<p><b>Deprecated.</b></p>" if _is_true(operation.get("deprecated")) else ""
        yield _prose(item.get("description")) + _prose(operation.get("description"))
        yield _line("Operation id", operation.get("operationId"))
        ways = map(_node, _list(operation.get("security", self._description.get("security"))))
        needs = [
            " and ".join(f"{name} {' '.join(map(_text, _list(way[name])))}".strip() for name in way) for way in ways
        ]
        yield _line("Authentication", " or ".join(need or "none" for need in needs))

        given = map(self._resolved, [*_list(item.get("parameters")), *_list(operation.get("parameters"))])
        parameters = {(_text(each.get("name")), _text(each.get("in"))): each for each in given}
        rows = [self._parameter(name, place, each) for (name, place), each in parameters.items() if place != "body"]
        yield _table(("Parameter", "In", "Type", "Required", "Description"), rows)
        bodies = [each for (_, place), each in parameters.items() if place == "body"]
        for body in filter(None, [*bodies, self._resolved(operation.get("requestBody"))]):
            yield f"<p><b>Request body{' (required)' * _is_true(body.get('required'))}</b></p>{self._message(body)}"
        for status, response in _node(operation.get("responses")).items():
            if not status.startswith("x-"):
                yield f"<p><b>Response {escape(status)}</b></p>{self._message(self._resolved(response))}"

    def _parameter(self, name: str, place: str, parameter: Node) -> list[str]:
        media = next(iter(_node(parameter.get("content")).values()), None)
        schema = parameter.get("schema") or _node(media).get("schema") or parameter
        notes = self._notes(self._merged(schema) | parameter)
        return [_code(name), escape(place), self._type(schema), "yes" * _is_true(parameter.get("required")), notes]

    def _message(self, message: Node) -> str:
        """A request's body or an answer. Media types that share a schema are written once."""
        headers = _node(message.get("headers")).items()
        rows = [self._parameter(name, "header", self._resolved(each)) for name, each in headers]
        html = _prose(message.get("description")) + _table(("Header", "In", "Type", "Required", "Description"), rows)
        forms: dict[str, list[str]] = {}
        for media_type, each in _node(message.get("content")).items():
            media = _node(each)
            examples = [self._resolved(example).get("value") for example in _node(media.get("examples")).values()]
            shown = "".join(_example(example) for example in [media.get("example"), *examples] if example is not None)
            forms.setdefault(self._schema(media.get("schema")) + shown, []).append(media_type)
        html += "".join(_line("Content type", ", ".join(types)) + form for form, types in forms.items())
        return html + self._schema(message.get("schema"))

    def _schema(self, schema: object) -> str:
        if not schema:
            return ""
        fields = _table(("Field", "Type", "Required", "Description"), list(self._fields(schema, "", 0)))
        return f"<p>Type: {self._type(schema)}</p>{self._notes(self._merged(schema))}{fields}"

    def _fields(self, schema: object, prefix: str, depth: int) -> Iterator[list[str]]:
        """A field that is itself a named schema is not opened: that has a section of its own."""
        if depth > _DEEPEST or (prefix.strip("[].") and _reference_of(schema)):
            return
        merged = self._merged(schema)
        required = _list(merged.get("required"))
        for name, field in _node(merged.get("properties")).items():
            yield [
                _code(prefix + name),
                self._type(field),
                "yes" * (name in required),
                self._notes(self._merged(field)),
            ]
            yield from self._fields(field, f"{prefix}{name}.", depth + 1)
        if "items" in merged:
            yield from self._fields(merged["items"], f"{prefix.removesuffix('.')}[].", depth + 1)
        if _node(merged.get("additionalProperties")):
            yield from self._fields(merged["additionalProperties"], f"{prefix}*.", depth + 1)
        for choice in [*_list(merged.get("oneOf")), *_list(merged.get("anyOf"))]:
            if not _reference_of(choice):
                yield from self._fields(choice, prefix, depth + 1)

    def _type(self, schema: object, depth: int = 0) -> str:
        if reference := _reference_of(schema):
            return escape(unquote(reference.rpartition("/")[2]))
        node = self._resolved(schema)
        if depth > _DEEPEST:
            return ""
        for key, joint in (("oneOf", " or "), ("anyOf", " or "), ("allOf", " and ")):
            if choices := _list(node.get(key)):
                return joint.join(filter(None, dict.fromkeys(self._type(each, depth + 1) for each in choices)))
        if "items" in node:
            return f"array of {self._type(node['items'], depth + 1) or 'anything'}"
        if values := _node(node.get("additionalProperties")):
            return f"map of {self._type(values, depth + 1)}"
        name = (
            " or ".join(map(_text, _list(node.get("type"))))
            or _text(node.get("type"))
            or "object" * ("properties" in node)
        )
        return escape(f"{name} ({_text(node['format'])})" if "format" in node else name)

    def _notes(self, schema: Node) -> str:
        notes = [says for flag, says in _FLAGS.items() if _is_true(schema.get(flag))]
        values = _list(schema.get("enum") or self._resolved(schema.get("items")).get("enum"))
        if values := [schema["const"]] if "const" in schema else values:
            notes.append(f"One of: {', '.join(_code(_value(value)) for value in values)}.")
        notes += [f"{name}: {_code(_value(schema[name]))}." for name in _LIMITS if name in schema]
        return _prose(schema.get("description")) + (f"<p>{' '.join(notes)}</p>" if notes else "")

    def _merged(self, schema: object, depth: int = 0) -> Node:
        """With what it inherits by `allOf`."""
        node = self._resolved(schema)
        if "allOf" not in node or depth > _DEEPEST:
            return node
        parts = [*(self._merged(part, depth + 1) for part in _list(node["allOf"])), node]
        return {key: value for part in parts for key, value in part.items()} | {
            "properties": {name: field for part in parts for name, field in _node(part.get("properties")).items()},
            "required": [name for part in parts for name in _list(part.get("required"))],
        }

    def _resolved(self, value: object) -> Node:
        """Follows references within the file. One to another file is named, and never fetched."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise PageError(f"it is too intricate: more than {_MOST_STEPS:,} schemas, counting each use")
        node = _node(value)
        for _ in range(_DEEPEST):
            if not (reference := _reference_of(node)):
                break
            target: object = self._description if reference.startswith("#/") else None
            for step in reference[2:].split("/"):
                name = unquote(step).replace("~1", "/").replace("~0", "~")
                items = {str(place): item for place, item in enumerate(_list(target))}
                target = (_node(target) or items).get(name)
            beside = {key: each for key, each in node.items() if key != "$ref"}
            node = (_node(target) if target is not None else {"description": f"See `{reference}`."}) | beside
        return node


def _node(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _text(value: object) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value)


def _is_true(value: object) -> bool:
    return _text(value).lower() == "true"


def _reference_of(value: object) -> str:
    return _text(_node(value).get("$ref"))


def _value(value: object, indent: int | None = None) -> str:
    if isinstance(value, str):
        return value
    parts = json.JSONEncoder(ensure_ascii=False, indent=indent, check_circular=False).iterencode(value)
    shown = [part for part, _ in zip(parts, range(_MOST_VALUE_PARTS), strict=False)]
    return "".join(shown) + "…" * (len(shown) == _MOST_VALUE_PARTS)


def _code(text: str) -> str:
    return f"<code>{escape(text)}</code>"


def _line(label: str, value: object) -> str:
    return f"<p>{label}: {_code(_text(value))}</p>" if _text(value) else ""


def _example(value: object) -> str:
    language = "" if isinstance(value, str) else "json"
    return f'<pre data-language="{language}">{escape(_value(value, indent=2))}</pre>'


def _prose(markdown: object, below: int = 3) -> str:
    """Its headings go under the one that it stands in."""
    html = _MARKDOWN.render(_text(markdown)) if markdown else ""
    return _HEADING_TAG.sub(lambda tag: f"<{tag[1]}h{min(int(tag[2]) + below, 6)}>", html)


def _table(names: tuple[str, ...], rows: list[list[str]]) -> str:
    lines = ["".join(f"<th>{name}" for name in names), *("".join(f"<td>{cell}" for cell in row) for row in rows)]
    return f"<table><tr>{'<tr>'.join(lines)}</table>" if rows else ""
