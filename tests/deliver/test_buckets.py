import asyncio
import base64
import json
import socket
from contextlib import closing

import pytest
from commands import path_of
from destinations import Azurite, GoogleStorage
from pydantic import ValidationError
from websites import tree

from sitewell.deliver.connectors.buckets import S3, Azure, Gcs
from sitewell.deliver.connectors.providers import Connectors
from sitewell.deliver.destinations import Subscription
from sitewell.deliver.probe import probe
from sitewell.deliver.routes import Route
from sitewell.fetch.guard.addresses import REFUSAL, Guard
from sitewell.service.forms import merged

KEYS = {"access_key_id": "a", "secret_access_key": "b"}


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    store = Azurite(tmp_path_factory.mktemp("azurite")).start()
    yield store
    store.stop()


@pytest.fixture(scope="module")
def google():
    with closing(GoogleStorage()) as store:
        yield store


def tried(destination, allowed=("127.0.0.0/8",)):
    return asyncio.run(probe(Route(destination, Subscription(), ""), Guard(allowed)))


@pytest.mark.parametrize(
    ("fields", "address", "is_virtual_hosted"),
    [
        ({}, "https://pages.s3.us-east-1.amazonaws.com", True),
        ({"bucket": "a.b"}, "https://s3.us-east-1.amazonaws.com", False),
        ({"bucket": "s3.us-east-1", "addressing": " Virtual"}, "https://s3.us-east-1.s3.us-east-1.amazonaws.com", True),
        ({"endpoint": "https://id.r2.example.com/pages/"}, "https://id.r2.example.com", False),
        ({"endpoint": "https://example.com/storage/v1/s3"}, "https://example.com/storage/v1/s3", False),
        ({"endpoint": "https://PAGES.nyc3.example.com/"}, "https://pages.nyc3.example.com", True),
        ({"endpoint": "https://pages.example.com"}, "https://pages.example.com", False),
        ({"endpoint": "https://pages.example.com", "addressing": "virtual"}, "https://pages.example.com", True),
        ({"endpoint": "https://oss-eu-west-1.aliyuncs.com"}, "https://pages.oss-eu-west-1.aliyuncs.com", True),
        ({"endpoint": "http://192.0.2.1:9000", "bucket": "192"}, "http://192.0.2.1:9000", False),
    ],
)
def test_an_s3_address_names_the_bucket_once(fields, address, is_virtual_hosted):
    s3 = S3.model_validate({"bucket": "pages"} | KEYS | fields)
    assert (s3.address, s3.is_virtual_hosted) == (address, is_virtual_hosted)


def test_minio_takes_each_kind_of_address(minio, monkeypatch):
    resolve, s3 = socket.getaddrinfo, minio.new_bucket()
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: resolve("127.0.0.1", *rest, **options))
    monkeypatch.setattr("obstore.store.S3Store.delete_async", lambda *_: asyncio.sleep(0))
    host = f"s3.store.test:{minio.url.rpartition(':')[2]}"
    endings = {
        "in-path/": {"endpoint": f"{minio.url}/{s3['bucket']}"},
        "in-host/": {"endpoint": f"http://{s3['bucket']}.{host}"},
        "virtual/": {"endpoint": f"http://{host}", "addressing": "virtual"},
    }
    assert all(tried(S3.model_validate(s3 | fields | {"prefix": prefix})).ok for prefix, fields in endings.items())
    assert set(minio.objects(s3)) == {f"{prefix}sitewell-test.json" for prefix in endings}


def test_pages_reach_azure_and_google_with_nothing_of_the_machines(
    own_server, website, azurite, google, tmp_path, monkeypatch
):
    elsewhere, site, container = website({}), website(tree(3)), azurite.new_container()
    own_file = tmp_path / ".config/gcloud/application_default_credentials.json"
    own_file.parent.mkdir(parents=True)
    own_file.write_text(json.dumps({"type": "external_account", "token_url": elsewhere.url}))
    machines = {
        "HOME": str(tmp_path),
        "GOOGLE_BEARER_TOKEN": "the-machines",
        "AZURE_STORAGE_USE_EMULATOR": "true",
        "AZURITE_BLOB_STORAGE_URL": elsewhere.url,
    }
    for name, value in machines.items():
        monkeypatch.setenv(name, value)
    server = own_server()
    api = server.api()
    account = google.account | {"gcs_base_url": elsewhere.url, "token_uri": elsewhere.url, "disable_oauth": True}
    text = f"AccountName={azurite.ACCOUNT}; accountkey={azurite.KEY};BlobEndpoint={azurite.url};\r\n"
    connectors = {
        "azure": {"connectionString": text, "container": container, "prefix": "a b/é-"},
        "gcs": {"bucket": "pages", "service_account": account, "endpoint": google.url},
    }
    base = api.knowledge_base(data_connectors=connectors)
    crawl_id = api.imported(base, site.url)["id"]
    api.delivered(crawl_id)
    for objects, start in ((azurite.objects(container), "a b/é-"), (google.objects, "/pages/")):
        assert sorted(path_of(page["url"]) for page in objects.values()) == sorted(site.routes)
        assert all(name.startswith(start + crawl_id) for name in objects)
    shown = api.patch(base, {"data_connectors": api.get(base)["data_connectors"]})
    assert [each["ok"] for each in api.post(f"{base}/destinations/test")["items"]] == [True, True]
    assert len(azurite.objects(container)) == 3
    assert not any(secret in json.dumps(shown) + server.log for secret in (azurite.KEY, "PRIVATE KEY"))
    assert elsewhere.seen == []


def test_azure_takes_a_signature_and_never_quotes_it(azurite, website):
    container = azurite.new_container()

    def with_signature(text, endpoint=f"{azurite.url}/{container}", **options):
        return tried(Azure(account=azurite.ACCOUNT, container=container, endpoint=endpoint, sas_token=text), **options)

    assert with_signature(f"?{azurite.signature('wc')}").message.endswith("could not delete again.")
    assert "Azure answered Authorization" in with_signature(azurite.signature("r")).message
    for route in (500, lambda _: None):
        ok, message = with_signature("sv=1&sig=hidden%3d", website({"*": route}).url)
        assert (ok, "hidden" in message) == (False, False)
    assert REFUSAL in with_signature(azurite.signature("wc"), allowed=()).message


def test_a_service_account_is_read_however_it_was_pasted(google):
    text = json.dumps(google.account, indent=2).replace("\n", "\r\n")
    forms = (google.account, f"\ufeff{text}\n", base64.encodebytes(text.encode()).decode())
    assert len({Gcs(bucket="pages", service_account=each) for each in forms}) == 1


@pytest.mark.parametrize(
    ("problem", "connectors"),
    [
        ("JSON key file", {"gcs": {"bucket": "pages", "service_account": "key.json"}}),
        ("JSON key file", {"gcs": {"bucket": "pages", "service_account": {"type": "external_account"}}}),
        ("service_account", {"gcs": {"bucket": "pages"}}),
        ("either account_key or", {"azure": {"account": "ours", "container": "pages"}}),
        ("in base64", {"azure": {"account": "ours", "container": "pages", "account_key": "a-b"}}),
        ("an AccountName", {"azure": {"container": "pages", "connection_string": "UseDevelopmentStorage=true"}}),
        ("a host name", {"s3": KEYS | {"bucket": "pages", "endpoint": "http://192.0.2.1", "addressing": "virtual"}}),
    ],
)
def test_what_names_no_credentials_or_no_host_is_refused(problem, connectors):
    with pytest.raises(ValidationError, match=problem):
        Connectors.model_validate(connectors)


@pytest.mark.parametrize(
    "edit", [{"account": "theirs"}, {"endpoint": "https://a.example"}, {"connection_string": "AccountName=theirs"}]
)
def test_a_signature_does_not_follow_an_edit_to_another_account(edit):
    stored = Connectors(azure={"account": "ours", "container": "pages", "sas_token": "sig=1"}).model_dump()
    assert Connectors.model_validate(merged(stored, {"azure": {"account": "Ours"}})).azure.sas_token == "sig=1"
    with pytest.raises(ValidationError, match="either account_key or"):
        Connectors.model_validate(merged(stored, {"azure": edit}))
