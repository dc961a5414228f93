import asyncio
from contextlib import closing

import pytest

from support.stores import STORES, new_store


@pytest.fixture(params=STORES)
def store(request, tmp_path):
    with closing(asyncio.new_event_loop()) as loop:
        made = new_store(request.param, tmp_path)
        yield loop.run_until_complete(made.__aenter__())
        loop.run_until_complete(made.__aexit__(None, None, None))
