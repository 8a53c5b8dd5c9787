"""The table of limits and its tests agree."""

import re
import subprocess
import sys

import pytest

from tests.limits import test_commands, test_daemons
from tests.limits.table import ROWS, WANTS_COSTLY, capped
from tests.support.programs import BUILT, CHECKOUT

# The rows that are tested with their feature, by file and function.
ELSEWHERE = {
    "an expression": "unit/classad/test_limits.c size_of_an_expression",
    "processor time for an evaluation's patterns":
        "unit/classad/test_limits.c patterns_spend_steps",
    "jobs in a submit": "pool/test_claims.py test_limits_on_a_submit_refuse_all_of_it",
    "jobs of one user": "pool/test_claims.py test_limits_on_a_submit_refuse_all_of_it",
    "jobs in the queue": "pool/test_job_policy.py test_site_limits_the_whole_queue",
    "jobs that run at once": "pool/test_claims.py test_max_jobs_running_is_kept_to",
    "DAGs and other scheduler jobs of one user":
        "pool/test_local_jobs.py test_limits_keep_jobs_waiting_and_say_so",
    "starts in each `JOB_START_DELAY`": "pool/test_timing.py test_site_spaces_starts_in_groups",
    "a lease": "unit/job/test_run.c a_lease_is_kept_within_bounds",
    "files that a job has open on its submit host":
        "pool/test_standard.py test_limit_on_open_files",
    "entries of an execute host's folder in which a served path is missing":
        "pool/test_standard_cluster.py test_limit_on_the_entries_of_a_folder_that_is_covered",
    "a job's inputs": "pool/test_transfer_failures.py test_limit_on_size",
    "a job's outputs": "pool/test_transfer_failures.py test_limit_on_size",
    "transfers at once": "pool/test_transfer_failures.py test_job_waits_for_its_turn_and_says_so",
    "delayed attributes of a run":
        "pool/test_chirp.py test_without_the_proxy_only_delayed_attributes_work",
    "idle jobs of a DAG":
        "pool/test_dagman.py test_throttle_comes_from_pool_environment_file_or_option",
    "connections of commands and strangers to a daemon":
        "pool/test_overload.py test_user_who_takes_every_connection_keeps_only_themselves_waiting",
    "HTCondor's commands under way for a user":
        "pool/test_cedar.py test_user_with_many_commands_keeps_only_themselves_waiting",
    "a command's wait for a daemon":
        "pool/test_repeats.py test_commands_wait_through_a_restart_of_the_master",
}


def test_each_row_has_one_test_and_each_test_its_row():
    tried = [trial.what for trial in test_commands.TRIALS + test_daemons.TRIALS]
    assert sorted(ROWS) == sorted(tried + list(ELSEWHERE))


def test_tests_elsewhere_exist():
    for place in ELSEWHERE.values():
        path, function = place.split()
        assert re.search(rf"\b{function}\b", (CHECKOUT / "tests" / path).read_text()), place


@pytest.mark.skipif(not WANTS_COSTLY, reason="`make check` runs them with no caps")
def test_tests_elsewhere_pass_under_caps():
    places = {tuple(place.split()) for place in ELSEWHERE.values()}
    programs = {BUILT.parent / "tests" / path.removesuffix(".c") for path, _ in places
                if path.endswith(".c")}
    tests = [f"tests/{path}::{function}" for path, function in places if path.endswith(".py")]
    for command in (*([str(path)] for path in programs), [sys.executable, "-m", "pytest", *tests]):
        subprocess.run(capped(command, gib=4, seconds=120), cwd=CHECKOUT, check=True)


def test_knobs_exist():
    knobs = (CHECKOUT / "docs" / "configuration.md").read_text()
    for name in re.findall(r"`\w+`", " ".join(ROWS.values())):
        assert f"\n| {name} |" in knobs
