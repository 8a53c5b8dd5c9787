"""What holds for every Python test."""

import pytest

from tests.support.programs import take_sanitizer_reports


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
