"""An OpenAPI file, bare or in a viewer, gives every operation with its parameters, fields and errors."""

import json

import pytest
import yaml
from websites import Answer

from sitewell.errors import PageError
from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import Kind, kind_of

INVOICE = {"$ref": "#/components/schemas/Invoice"}
API = {
    "openapi": "3.1.0",
    "info": {"title": "Billing", "version": "1.10"},
    "paths": {
        "/invoices/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}],
            "put": {
                "summary": "Replace <one>",
                "requestBody": {"content": {"application/json": {"schema": INVOICE}}},
                "responses": {"409": {"description": "It is *locked*."}},
            },
        }
    },
    "components": {
        "schemas": {
            "Record": {"required": ["id"], "properties": {"id": {"type": "integer"}}},
            "Invoice": {
                "allOf": [{"$ref": "#/components/schemas/Record"}],
                "properties": {
                    "replaces": INVOICE,
                    "lines": {"items": {"properties": {"country": {"type": "string", "enum": ["NO", "SE"]}}}},
                },
            },
        }
    },
}
FACTS = [
    "Version: `1.10`",
    "### `PUT /invoices/{id}` Replace \\<one>",
    "| `id` | path | string | yes |",
    "| `id` | integer | yes |",
    "| `replaces` | Invoice |",
    "| `lines[].country` | string |  | One of: `NO`, `SE`. |",
    "**Response 409**\n\nIt is *locked*.",
]
ROOT = "<title>Docs</title><div id=swagger-ui></div>"
VIEWERS = {
    "Swagger UI": ROOT + "<script>SwaggerUIBundle({url: '/api.json', dom_id: '#swagger-ui'})</script>",
    "its initializer": ROOT + "<script src='./swagger-initializer.js'></script>",
    "Redoc": "<title>Docs</title><redoc spec-url='/api.json'></redoc><script src=redoc.js></script>",
    "inline": ROOT + f"<script>SwaggerUIBundle({{spec: {json.dumps(API)}}})</script>",
}


def markdown_of(text):
    return read(RawPage(text.encode(), Kind.OPENAPI), Settings()).content.markdown


@pytest.mark.parametrize("viewer", VIEWERS)
def test_a_viewer_gives_the_whole_reference_and_follows_its_file(website, crawl, output, viewer):
    routes = {
        "/": VIEWERS[viewer],
        "/swagger-initializer.js": Answer('SwaggerUIBundle({configUrl: "/config"})', type="text/javascript"),
        "/config": Answer('{"urls": [{"url": "/api.json"}]}', type="application/json"),
        "/api.json": Answer(json.dumps(API), type="application/json"),
    }
    site = website(routes)
    crawl(site, "--no-render-js")
    assert [fact for fact in FACTS if fact not in output.pages["/"]["markdown"]] == []
    assert output.pages["/"]["title"] == "Billing - Docs"
    site.routes["/api.json"].body = json.dumps(API).replace("locked", "paid")
    crawl(site, "--no-render-js")
    assert output.changes == ({} if viewer == "inline" else {"changed": ["/"]})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/v3/api-docs", json.dumps(API)),
        ("/api.yaml", yaml.dump(API).replace("'NO'", "NO").replace("'1.10'", "1.10")),
        ("/a.json", json.dumps(API, sort_keys=True)),
    ],
)
def test_a_bare_file_is_a_page(website, crawl, output, path, text):
    crawl(website({path: Answer(text, type="application/octet-stream")}).origin + path)
    assert [fact for fact in FACTS if fact not in output.pages[path]["markdown"]] == []


def test_swagger_2():
    body = {"in": "body", "name": "it", "schema": {"properties": {"total": {"type": "number"}}}}
    operation = {"parameters": [body, {"in": "query", "name": "dry", "type": "boolean"}]}
    markdown = markdown_of(json.dumps({"swagger": "2.0", "paths": {"/a": {"post": operation}}}))
    assert "| `dry` | query | boolean |" in markdown
    assert "| `total` | number |" in markdown


@pytest.mark.parametrize(
    ("text", "reason"),
    [('{"openapi": "3.0.0", ', "broken"), ("openapi: " + "[" * 100_000, "broken"), ("a: 1", "not an OpenAPI file")],
    ids=["cut short", "deep", "another file"],
)
def test_a_bad_file_fails_with_its_cause(text, reason):
    with pytest.raises(PageError, match=reason):
        markdown_of(text)


def test_other_data_is_no_page():
    assert kind_of("application/json", "/package.json", b'{"dependencies": {"swagger": "^2.0"}}') is Kind.OTHER
