"""What a running pool's configuration shows of itself."""

from tests.support.waiting import eventually

POOL_CONFIG = """
    SHADOW_QUEUE_UPDATE_INTERVAL = 1
    NUM_CPUS = 32
    KIND = strcat("a ", MyType)
"""


def test_config_summary_shows_what_was_changed_and_where(user):
    summary = user.out("condor_config_val -summary").splitlines()
    heading = next(n for n, line in enumerate(summary)
                   if line.startswith("#") and "10-test.conf" in line)
    assert {"NUM_CPUS = 32", "SHADOW_QUEUE_UPDATE_INTERVAL = 1"} <= set(summary[heading:])
    assert "NUM_CPUS = 16" not in summary  # overridden further down
    assert not any(line.startswith("MAX_JOBS_RUNNING") for line in summary)  # left at its default
    assert "10-test.conf" in user.out("condor_config_val -verbose NUM_CPUS")
    assert user.run("condor_config_val NO_SUCH_KNOB").returncode == 1


def test_daemon_answers_with_the_values_that_it_runs_with(user):
    unseen = {"_CONDOR_NUM_CPUS": "1"}
    assert user.out("condor_config_val NUM_CPUS", env=unseen) == "1\n"
    assert user.out("condor_config_val -master NUM_CPUS", env=unseen) == "32\n"
    assert user.out("condor_config_val -negotiator SUBSYSTEM") == "NEGOTIATOR\n"
    assert "10-test.conf, line " in user.out("condor_config_val -collector -verbose NUM_CPUS")
    assert user.refusal("condor_config_val -master NO_SUCH_KNOB") == "Not defined: NO_SUCH_KNOB\n"


def test_daemons_value_is_evaluated_in_its_ad(user):
    command = "condor_config_val -negotiator -evaluate KIND"
    assert eventually(lambda: user.run(command).stdout) == '"a Negotiator"\n'
