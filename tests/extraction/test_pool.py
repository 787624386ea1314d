"""A page that crashes or hangs its worker fails alone."""

import asyncio
import os
import time

import pytest

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.pool import Pool
from sitewell.extraction.settings import Settings, Source


class Mishap:
    """Makes the call in the worker that receives it."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(("body", "cause"), [(Mishap(os._exit, (1,)), "crashed"), (Mishap(time.sleep, (60,)), "1 s")])
def test_the_other_pages_go_on(monkeypatch, body, cause):
    monkeypatch.setattr(limits, "EXTRACTION_SECONDS", 1)

    async def read_all():
        pool = Pool()
        try:
            readings = (pool.read(Source(each), Settings()) for each in [body, *["<h1>Fine</h1>"] * 12])
            return await asyncio.gather(*readings, return_exceptions=True)
        finally:
            await pool.close()

    failure, *others = asyncio.run(read_all())
    assert isinstance(failure, PageError)
    assert cause in str(failure)
    assert [reading.content.title for reading in others] == ["Fine"] * 12
