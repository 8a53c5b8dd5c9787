"""What holds for every Python test."""

import signal
import threading

import pytest

from tests.support.programs import take_sanitizer_reports


def pytest_configure():
    """A run that is terminated, or loses its terminal, stops its pools as one interrupted does.

    A run that a script starts with & would else ignore SIGINT, and so would the commands it tests.
    """
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)


def refuse_sanitizer_reports():
    if reports := take_sanitizer_reports():
        pytest.fail("\n".join(reports), pytrace=False)


@pytest.fixture(autouse=True)
def no_sanitizer_report_in_a_test():
    yield
    refuse_sanitizer_reports()


@pytest.fixture(autouse=True, scope="module")
def no_sanitizer_report_when_a_shared_pool_stops():
    yield
    refuse_sanitizer_reports()
