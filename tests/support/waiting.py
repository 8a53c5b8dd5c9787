"""Waiting for a condition, in place of sleeping."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

DEADLINE = float(os.environ.get("KUNTUR_DEADLINE", 60))  # seconds that any one wait may take


def eventually(probe: Callable[[], Result], timeout: float = DEADLINE) -> Result:
    """Calls probe until it gives something true, and returns that."""
    __tracebackhide__ = True
    start = time.monotonic()
    while not (value := probe()):
        waited = time.monotonic() - start
        if waited > timeout:
            raise AssertionError(f"still not true after {timeout:.0f} s")
        time.sleep(min(0.005 + waited / 4, 0.25))
    return value


def stays(probe: Callable[[], object], seconds: float = 4) -> None:
    """Checks that probe is true now, and for that long."""
    __tracebackhide__ = True
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        assert probe(), "this was meant to stay true"
        time.sleep(0.25)
