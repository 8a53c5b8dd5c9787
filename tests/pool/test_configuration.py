"""What a running pool's configuration shows of itself."""

POOL_CONFIG = """
    SHADOW_QUEUE_UPDATE_INTERVAL = 1
    NUM_CPUS = 32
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
