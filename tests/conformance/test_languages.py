"""Kuntur reads each language as HTCondor does: one test a case."""

import functools

import pytest

from tests.conformance.runner import LANGUAGES, failure, passed_in_batches, read_cases
from tests.support.programs import BUILT

CASES = {name: read_cases(name) for name in LANGUAGES}


@functools.cache
def failure_of_the_simplest_case(name):
    return failure(BUILT, LANGUAGES[name], LANGUAGES[name].control)


@functools.cache
def passed_together(name):
    return passed_in_batches(BUILT, CASES[name])


@pytest.mark.parametrize("name, case", [pytest.param(name, case, id=f"{name}-{case['id']}")
                                        for name, cases in CASES.items() for case in cases])
def test_case(name, case):
    if report := failure_of_the_simplest_case(name):
        pytest.fail(f"even the simplest case fails:\n{report}", pytrace=False)
    if case["id"] in passed_together(name):
        return
    if report := failure(BUILT, LANGUAGES[name], case):
        pytest.fail(report, pytrace=False)
