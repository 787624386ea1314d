"""Object stores as a request names them."""

import base64
import json
from ipaddress import ip_address
from typing import Annotated, Any, ClassVar, Literal, Self

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from yarl import URL

from sitewell import urls
from sitewell.deliver.destinations import Destination, Secret, WebUrl, snake_keys

BucketName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$")]

_VIRTUAL_HOSTED_ONLY = (".aliyuncs.com", ".myqcloud.com")
_ACCOUNT_FIELDS = ("client_email", "private_key", "private_key_id")
_LONGEST_ACCOUNT = 20_000


class Bucket(Destination):
    """One JSON page an object."""

    product: ClassVar[str]

    prefix: Annotated[str, Field(max_length=500, pattern=r"^[^\x00-\x1f\x7f]*$")] = ""
    endpoint: WebUrl | None = None
    content_type: Annotated[str, Field(pattern=r"^[ -~]{1,200}$")] = "application/json"

    @model_validator(mode="after")
    def _plain_prefix(self) -> Self:
        if {"", ".", ".."} & set(self.prefix.lstrip("/").split("/")[:-1]):
            raise ValueError("prefix: no part of it may be empty, . or ..")
        return self

    def object_name(self, name: str = "") -> str:
        return self.prefix.lstrip("/") + name

    def _endpoint(self, default: str, bucket: str) -> str:
        """Consoles show an endpoint with the bucket at its end, and the library would add it again."""
        parts = urls.split(self.endpoint or default)
        return parts.origin + parts.path.rstrip("/").removesuffix(f"/{bucket}")


class S3(Bucket):
    kind: ClassVar[str] = "s3"
    product: ClassVar[str] = "S3"

    bucket: BucketName
    access_key_id: Secret = Field(repr=False)
    secret_access_key: Secret = Field(repr=False)
    session_token: Secret | None = Field(default=None, repr=False)
    region: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,40}$")] = "us-east-1"
    addressing: Annotated[
        Literal["auto", "path", "virtual"], BeforeValidator(lambda text: str(text).strip().lower())
    ] = "auto"

    @model_validator(mode="after")
    def _can_be_a_host(self) -> Self:
        if self.addressing == "virtual" and (_is_ip_address(self._service.raw_host) or not self._fits_a_host):
            raise ValueError("addressing: virtual needs an endpoint with a host name, and a bucket that can begin one")
        return self

    @property
    def is_virtual_hosted(self) -> bool:
        if self.addressing != "auto":
            return self.addressing == "virtual"
        if self.endpoint is None:  # Amazon's certificate covers one label, so no bucket with a dot.
            return self._fits_a_host and "." not in self.bucket
        host = self._service.raw_host or ""
        # In minio.example.com, a bucket named minio is a coincidence.
        is_named = self._is_in_host and host.count(".") - self.bucket.count(".") >= 3 and not _is_ip_address(host)
        return is_named or (host.endswith(_VIRTUAL_HOSTED_ONLY) and self._fits_a_host)

    @property
    def address(self) -> str:
        service = self._service
        if self.is_virtual_hosted and not (self.endpoint and self._is_in_host):
            service = service.with_host(f"{self.bucket}.{service.raw_host}")
        return str(service).rstrip("/")

    @property
    def target(self) -> str:
        return f"s3://{self.bucket}/{self.object_name()}"

    @property
    def _service(self) -> URL:
        return URL(self._endpoint(f"https://s3.{self.region.lower()}.amazonaws.com/", self.bucket), encoded=True)

    @property
    def _is_in_host(self) -> bool:
        return (self._service.raw_host or "").startswith(f"{self.bucket}.")

    @property
    def _fits_a_host(self) -> bool:
        labels = self.bucket.split(".")
        return (
            self.bucket == self.bucket.lower() and "_" not in self.bucket and all(0 < len(each) < 64 for each in labels)
        )


def _is_ip_address(host: str | None) -> bool:
    try:
        ip_address(host or "")
    except ValueError:
        return False
    return True


def _service_account(given: object) -> str:
    """Only the key is kept. The file's other fields can name URLs, files and programs to get credentials from."""
    try:
        account: Any = given
        if isinstance(given, str):
            text = given[:_LONGEST_ACCOUNT].strip().removeprefix("\ufeff")
            account = json.loads(text if text.startswith("{") else base64.b64decode(text))
        kept = {name: account[name].strip()[:_LONGEST_ACCOUNT] for name in _ACCOUNT_FIELDS}
        load_pem_private_key(kept["private_key"].encode(), None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, UnsupportedAlgorithm):
        raise ValueError("must be the contents of a service account's JSON key file") from None
    return json.dumps(kept)


class Gcs(Bucket):
    kind: ClassVar[str] = "gcs"
    product: ClassVar[str] = "Google Cloud Storage"

    bucket: BucketName
    service_account: Annotated[str, BeforeValidator(_service_account)] = Field(repr=False)

    @property
    def address(self) -> str:
        return self._endpoint("https://storage.googleapis.com/", self.bucket)

    @property
    def target(self) -> str:
        return f"gs://{self.bucket}/{self.object_name()}"


def _base64(text: str) -> str:
    try:
        base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError("must be the key as Azure shows it, in base64") from None
    return text


def _signature(text: str) -> str:
    """Azure shows it alone, after a question mark, or in a URL."""
    query = text.rpartition("?")[2]
    if not all("=" in pair for pair in query.split("&")) or "&sig=" not in f"&{query}":
        raise ValueError("must be a shared access signature, as in sv=...&sig=...")
    return query


class Azure(Bucket):
    kind: ClassVar[str] = "azure"
    product: ClassVar[str] = "Azure"

    account: Annotated[str, Field(pattern=r"^[A-Za-z0-9]{3,24}$"), AfterValidator(str.lower)]
    container: Annotated[str, Field(pattern=r"^[A-Za-z0-9$][A-Za-z0-9-]{2,62}$"), AfterValidator(str.lower)]
    account_key: Annotated[Secret, AfterValidator(_base64)] | None = Field(default=None, repr=False)
    sas_token: Annotated[Secret, AfterValidator(_signature)] | None = Field(default=None, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _from_connection_string(cls, value: Any) -> Any:
        """It replaces all that it could name, so that no saved secret follows it to another address."""
        fields = snake_keys(value)
        text = fields.get("connection_string") if isinstance(fields, dict) else None
        if text is None:
            return value
        pairs = (pair.partition("=") for pair in str(text).strip().strip("\"'").split(";"))
        said = {name.strip().lower(): each.strip() for name, _, each in pairs}
        account, endpoint = said.get("accountname"), said.get("blobendpoint")
        if not (account or endpoint):
            raise ValueError("connection_string: must have an AccountName or a BlobEndpoint")
        suffix = said.get("endpointsuffix", "core.windows.net")
        return fields | {
            "account": account or fields.get("account") or (URL(endpoint or "").host or "").partition(".")[0],
            "endpoint": endpoint or (None if suffix == "core.windows.net" else f"https://{account}.blob.{suffix}"),
            "account_key": said.get("accountkey"),
            "sas_token": said.get("sharedaccesssignature"),
        }

    @model_validator(mode="after")
    def _one_credential(self) -> Self:
        if (self.account_key is None) == (self.sas_token is None):
            raise ValueError("give either account_key or sas_token, or a connection_string that has one")
        return self

    @classmethod
    def place(cls, fields: dict[str, Any]) -> object:
        return super().place(fields), str(fields.get("account")).strip().lower()

    @property
    def address(self) -> str:
        return self._endpoint(f"https://{self.account}.blob.core.windows.net/", self.container)

    @property
    def target(self) -> str:
        return f"az://{self.account}/{self.container}/{self.object_name()}"
