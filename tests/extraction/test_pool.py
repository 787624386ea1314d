"""A page that crashes or hangs its worker fails alone."""

import asyncio
import os
import time

import pytest

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.pool import Pool
from sitewell.extraction.settings import RawPage, Settings


@pytest.fixture
def shared_workers():
    """These tests start their own."""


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
            readings = (pool.read(RawPage(each), Settings()) for each in [body, *["<h1>Fine</h1>"] * 12])
            return await asyncio.gather(*readings, return_exceptions=True)
        finally:
            await pool.close()

    failure, *others = asyncio.run(read_all())
    assert isinstance(failure, PageError)
    assert cause in str(failure)
    assert [reading.content.title for reading in others] == ["Fine"] * 12


def test_a_document_that_makes_progress_gets_more_time(monkeypatch):
    monkeypatch.setattr(limits, "EXTRACTION_SECONDS", 1)

    class SlowSelectors(tuple):
        """Takes its time once the worker's heartbeat is running."""

        def __reduce__(self):
            report = "__import__('sitewell').extraction.allowance.report_progress(before_slow_step=True)"
            return eval, (
                f"type('Slow', (tuple,), {{'__bool__': lambda _: bool({report} or __import__('time').sleep(1.2))}})()",
            )

    async def read_one():
        pool = Pool()
        try:
            return await pool.read(RawPage("<h1>Long</h1>"), Settings(exclude_selectors=SlowSelectors()))
        finally:
            await pool.close()

    assert asyncio.run(read_one()).content.title == "Long"


def test_a_cancelled_page_costs_no_other_its_own_answer():
    async def read_all():
        pool = Pool()
        try:
            tasks = [asyncio.create_task(pool.read(RawPage(f"<h1>{n}</h1>"), Settings())) for n in range(40)]
            await tasks[0]
            for task in tasks[1::2]:
                task.cancel()
            return await asyncio.gather(*tasks[::2])
        finally:
            await pool.close()

    assert [reading.content.title for reading in asyncio.run(read_all())] == [str(n) for n in range(0, 40, 2)]
