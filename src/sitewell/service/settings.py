"""The server's settings, from SITEWELL_ variables."""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from sitewell.errors import UsageError
from sitewell.validation import problems_of


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SITEWELL_", frozen=True, str_strip_whitespace=True)

    api_key: Annotated[str, Field(pattern=r"^[!-~]+$")] | None = Field(default=None, repr=False)
    data: Path = Path("sitewell-data")
    database_url: str | None = Field(default=None, repr=False)
    secret_key: Annotated[str, Field(min_length=16)] | None = Field(default=None, repr=False)
    new_secret_key: Annotated[str, Field(min_length=16)] | None = Field(default=None, repr=False)
    schedules_enabled: bool = True
    max_scheduled_crawls: Annotated[int, Field(ge=1)] = 2
    concurrency: Annotated[int, Field(ge=1, le=256)] = 16
    crawl_slots: Annotated[int, Field(ge=1, le=256)] = 16

    @classmethod
    def from_environment(cls, data: Path | None = None) -> Self:
        # Variables come from files too, with their spaces and line ends; an empty one is unset.
        for name in [f"SITEWELL_{field.upper()}" for field in cls.model_fields]:
            if value := os.environ.pop(name, "").strip():
                os.environ[name] = value
        try:
            return cls(data=data) if data else cls()
        except ValidationError as error:
            field, problem = next(iter(problems_of(error.errors()).items()))
            problem = "must be ASCII with no spaces" if field == "api_key" else problem
            raise UsageError(f"SITEWELL_{field.upper()}: {problem}") from None

    @property
    def database(self) -> Path | str:
        return self.database_url or self.data / "sitewell.db"

    def existing_database(self) -> Path | str:
        if isinstance(self.database, Path) and not self.database.is_file():
            raise UsageError(f"{self.data} holds no server's data; name its folder with --data or SITEWELL_DATA")
        return self.database

    @property
    def secret_file(self) -> Path:
        return self.data / "secret.key"
