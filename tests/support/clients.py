"""Lets one test drive both clients."""

import asyncio
import inspect
from contextlib import contextmanager, nullcontext

import pytest

from a2a_wire.client import AsyncClient, Client

both_clients = pytest.mark.parametrize("cls", [Client, AsyncClient])
both_loopback_names = pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])


class Blocking:
    def __init__(self, client, loop):
        self._client, self._wait = client, loop.run_until_complete

    def __getattr__(self, name):
        member = getattr(self._client, name)
        if not callable(member):
            return member

        def call(*args, **options):
            result = member(*args, **options)
            return self._iterate(result) if inspect.isasyncgen(result) else self._wait(result)

        return call

    def _iterate(self, items):
        try:
            while (item := self._wait(anext(items, None))) is not None:
                yield item
        finally:
            self._wait(items.aclose())


@contextmanager
def connected(cls, *args, closing=None, **options):
    """`closing` is an httpx client of the test's own, to close afterwards."""
    if cls is Client:
        with closing or nullcontext(), Client.connect(*args, **options) as client:
            yield client
        return
    loop = asyncio.new_event_loop()
    try:
        connecting = AsyncClient.connect(*args, **options)
        client = loop.run_until_complete(connecting.__aenter__())
        try:
            yield Blocking(client, loop)
        finally:
            loop.run_until_complete(connecting.__aexit__())
    finally:
        if closing:
            loop.run_until_complete(closing.aclose())
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
