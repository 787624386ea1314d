import asyncio
import signal
import threading

import pytest

from sitewell.blocking import iterated


async def counting(cleaned, between=lambda: asyncio.sleep(0)):
    try:
        yield 1
        await between()
        yield 2
    finally:
        await asyncio.sleep(0.01)
        cleaned.set()


def test_closing_early_waits_for_the_clean_up():
    cleaned = threading.Event()
    items = iterated(counting(cleaned))
    assert next(items) == 1
    items.close()
    assert cleaned.is_set()


def test_ctrl_c_during_a_step_waits_for_the_clean_up():
    async def interrupt():
        await asyncio.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        await asyncio.sleep(60)

    cleaned = threading.Event()
    with pytest.raises(KeyboardInterrupt):
        list(iterated(counting(cleaned, interrupt)))
    assert cleaned.is_set()


def test_a_generator_that_is_dropped_in_its_own_thread_is_closed():
    cleaned = threading.Event()

    async def own_loop():
        try:
            yield asyncio.get_running_loop()
        finally:
            cleaned.set()

    holder = [iterated(own_loop())]
    next(holder[0]).call_soon_threadsafe(holder.clear)
    assert cleaned.wait(10)
