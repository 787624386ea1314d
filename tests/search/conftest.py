import pytest

from sitewell.store.database import Database


@pytest.fixture
def database(database_url, tmp_path):
    with Database(database_url or tmp_path / "sitewell.db") as database:
        yield database
