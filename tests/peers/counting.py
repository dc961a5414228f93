"""Tokens for as long as a test wants them, so that it can join a task on any machine."""

import asyncio
import itertools
from pathlib import Path


async def numbers_until(path):
    """Count until this file exists."""
    for number in itertools.count():
        yield number
        await asyncio.sleep(0.01)
        if Path(path).exists():
            return
