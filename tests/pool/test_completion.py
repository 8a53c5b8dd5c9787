"""The words that bash's completion gets from a pool."""

import pytest

from tests.support.programs import CHECKOUT
from tests.support.user import SLEEPER


@pytest.fixture
def complete(user):
    user.write("completion.sh", (CHECKOUT / "packaging/completion.sh").read_text())
    script = '. ./completion.sh; _kuntur "$0" "$1"; echo "${COMPREPLY[@]}"'
    return lambda command, typed: user.out(["bash", "-c", script, command, typed]).split()


def test_jobs_hosts_and_knobs_are_offered(user, complete):
    cluster = user.submit(SLEEPER, "hold = true\nqueue 2")
    assert complete("condor_release", "") == [f"{cluster}.0", f"{cluster}.1"]
    assert complete("condor_why", f"{cluster}") == [f"{cluster}", f"{cluster}.0", f"{cluster}.1"]
    assert complete("condor_drain", "") == user.out("condor_config_val FULL_HOSTNAME").split()
    assert complete("condor_watch_q", "") == [str(cluster)]
    assert "NUM_CPUS" in complete("condor_config_val", "NUM_C")
    assert complete("condor_submit", "") == []  # which leaves it to bash to offer files


def test_condor_run_is_offered_a_command_and_then_only_files(user, complete):
    def after(*words):
        script = ('. ./completion.sh; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; '
                  '_kuntur "$0" "${@: -1}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        return user.out(["bash", "-c", script, "condor_run", *words]).split()

    assert after("-cp") == ["-cpus"]
    assert "sleep" in after("-cpus", "2", "--", "slee")
    assert after("--", "sleep", "-cp") == []
