"""Vector stores as a knowledge base's settings name them."""

import re
from typing import Annotated, Any, ClassVar, NamedTuple
from urllib.parse import quote, urlencode

from pydantic import AfterValidator, Field, model_validator

from sitewell import limits, urls
from sitewell.deliver.destinations import Destination, Secret, WebUrl

_DEFAULT_NAME = "sitewell_chunks"
_DSN_FORM = "must look like postgresql://user:password@host:5432/database, with @, / and % in a password escaped"
_DSN_PARTS = {"host", "port", "user", "password", "dbname"}
_DSN_IGNORED = {"application_name", "connect_timeout"}
_DSN_OPTIONS = {
    "sslmode": "disable|allow|prefer|require|verify-ca|verify-full",
    "sslrootcert": "system",
    "channel_binding": "disable|prefer|require",
    "options": "[ -~]*",
}


class VectorStore(Destination):
    """It is kept equal to a knowledge base, where other destinations are sent messages."""


class Qdrant(VectorStore):
    kind: ClassVar[str] = "qdrant"

    url: WebUrl
    api_key: Secret | None = Field(default=None, repr=False)
    collection: Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9._-]{0,199}$")] = _DEFAULT_NAME

    @property
    def address(self) -> str:
        parts = urls.split(self.url)
        return parts.origin + re.sub(r"(/dashboard|/collections(/[^/]*)?)?/*$", "", parts.path, count=1)

    @property
    def target(self) -> str:
        return f"{self.address}/collections/{self.collection}"


class Dsn(NamedTuple):
    host: str
    port: int
    user: str
    database: str
    options: dict[str, str]
    password: str | None

    @classmethod
    def parse(cls, given: object) -> "Dsn":
        """One host over TCP, and nothing that names a file. Its errors never quote it."""
        fields = _libpq_fields(given)
        host, port, user = fields.get("host", ""), fields.get("port") or "5432", fields.get("user", "")
        options = {name: value for name, value in fields.items() if name not in _DSN_PARTS | _DSN_IGNORED}
        for name, value in options.items():
            if not re.fullmatch(_DSN_OPTIONS.get(name, "(?!)"), value):
                raise ValueError(f"url: a connector cannot set {name}{' to that' * (name in _DSN_OPTIONS)}")
        is_host = re.fullmatch(r"[\w.-]+|[0-9A-Fa-f:.]+", host)
        origin = urls.resolve("about:blank", f"http://[{host}]/" if ":" in host else f"http://{host}/")
        is_port = re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16
        database = fields.get("dbname") or user
        if not (is_host and origin and is_port and user) or "@" in database:
            raise ValueError(f"url: {_DSN_FORM}")
        return cls(urls.split(origin).host.strip("[]"), int(port), user, database, options, fields.get("password"))

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def without_password(self) -> str:
        query = f"?{urlencode(sorted(self.options.items()), quote_via=quote)}" if self.options else ""
        return f"postgresql://{quote(self.user, safe='')}@{self.authority}/{quote(self.database, safe='')}{query}"


def _libpq_fields(given: object) -> dict[str, str]:
    import psycopg  # Most servers never need it.

    if not isinstance(given, str) or len(given) > limits.URL_LENGTH or "\0" in given:
        raise ValueError(f"url: {_DSN_FORM}")
    text = re.sub(r"(?i)^postgres(ql)?(\+\w+)?://", "postgresql://", given.strip())
    try:
        return {name: str(value) for name, value in psycopg.conninfo.conninfo_to_dict(text).items()}
    except (psycopg.Error, ValueError):
        raise ValueError(f"url: {_DSN_FORM}") from None


class Pgvector(VectorStore):
    kind: ClassVar[str] = "pgvector"

    url: str
    password: Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=4096)] | None = Field(default=None, repr=False)
    table: Annotated[str, Field(pattern=r"^([A-Za-z0-9_]{1,63}\.)?[A-Za-z0-9_]{1,63}$"), AfterValidator(str.lower)] = (
        _DEFAULT_NAME
    )

    @model_validator(mode="before")
    @classmethod
    def _password_apart(cls, value: Any) -> Any:
        if not isinstance(value, dict) or value.get("url") is None:
            return value
        dsn = Dsn.parse(value["url"])
        return value | {"url": dsn.without_password(), "password": dsn.password or value.get("password")}

    @classmethod
    def place(cls, fields: dict[str, Any]) -> object:
        try:
            dsn = Dsn.parse(fields.get("url"))
        except ValueError:
            return None
        return dsn.authority, dsn.options.get("sslmode")

    @property
    def dsn(self) -> Dsn:
        return Dsn.parse(self.url)

    @property
    def address(self) -> str:
        return f"http://{self.dsn.authority}/"  # Only its host counts, for the guard.

    @property
    def target(self) -> str:
        return f"postgresql://{self.dsn.authority}/{self.dsn.database} {self.table}"

    def shown(self) -> dict[str, Any]:
        return self.model_dump(exclude=self.secret_fields())
