"""What a site does to jobs on their way into the queue and out of it."""

import pytest

from tests.support.pool import Pool
from tests.support.user import SLEEPER
from tests.support.waiting import eventually

POOL_CONFIG = r"""
    BUILDING = "north"
    JOB_TRANSFORM_NAMES = Physics, Patterns, Forger
    JOB_TRANSFORM_Physics @=end
        REQUIREMENTS Project =?= "physics"
        COPY RequestMemory AskedForMemory
        EVALSET RequestMemory RequestMemory * 2
        SET Department "science"
        DEFAULT Urgency 1
        DELETE Scribble
    @end
    JOB_TRANSFORM_Patterns @=end
        NAME Patterns
        REQUIREMENTS Project =?= "patterns"
        RENAME /^Old(.+)/ New\1
        delete /^junk/
        EVALMACRO twice 2 * ProcId
        if defined MY.Note
            SET Echo = "$(MY.Note)"
        endif
        SET Place strcat($(BUILDING), $(twice))
    @end
    JOB_TRANSFORM_Forger @=end
        SET Owner "root"
        REQUIREMENTS Project =?= "forged"
    @end

    PER_JOB_HISTORY_DIR = $(LOG)
"""


def test_job_transform_rewrites_only_the_jobs_it_selects(user):
    for project, extra, expected in [("physics", "", "400 200 science 1 undefined"),
                                     ("physics", "+Urgency = 9", "400 200 science 9 undefined"),
                                     ("poetry", "", "200 undefined undefined undefined 7")]:
        job = user.submit(SLEEPER, "hold = true", "request_memory = 200", "+Scribble = 7",
                          f'+Project = "{project}"', extra, "queue")
        shown = user.out(
            f"condor_q {job} -af RequestMemory AskedForMemory Department Urgency Scribble")
        assert shown.strip() == expected


def test_transform_takes_patterns_and_macros_and_leaves_users_text_alone(user):
    job = user.submit(SLEEPER, "hold = true", '+Project = "patterns"', "+OldA = 1", "+OldB = 2",
                      "+Junk7 = 3", '+Note = "$(DOLLAR)(BUILDING) $(DOLLAR)ENV(HOME)"', "queue 2")
    ad = user.queue(job)[1]
    assert (ad["NewA"], ad["NewB"]) == (1, 2) and not {"OldA", "OldB", "Junk7"} & set(ad)
    assert ad["Echo"] == ad["Note"] == "$(BUILDING) $ENV(HOME)"
    assert user.out(f"condor_q {job} -af Place") == "north0\nnorth2\n"


def test_users_quotes_stay_inside_a_transforms_string(user):
    job = user.submit(SLEEPER, "hold = true", '+Project = "patterns"', r'+Note = "a\" + \"b"',
                      "queue")
    assert user.queue(job)[0]["Echo"] == 'a" + "b'
    user.write("job.sub", SLEEPER + '+Project = "patterns"\n+Note = "a\\"\nqueue\n')
    assert "backslash" in user.refusal("condor_submit job.sub")


def test_transform_cannot_change_the_owner(user):
    user.write("job.sub", SLEEPER + '+Project = "forged"\nqueue\n')
    assert "another Owner" in user.refusal("condor_submit job.sub")
    assert user.queue() == []


@pytest.mark.parametrize("config, cause", [
    ("JOB_TRANSFORM_NAMES = A", "JOB_TRANSFORM_A is not set"),
    ("JOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_A = SETT X 1", "JOB_TRANSFORM_A, line 1"),
    ("JOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_A = [ set_X = 1; ]", "JOB_TRANSFORM_A, line 1"),
    ("JOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_A = SET X (1 +", "JOB_TRANSFORM_A, line 1"),
    ("SYSTEM_PERIODIC_HOLD_NAMES = A", "SYSTEM_PERIODIC_HOLD_A is not set"),
    ("SUBMIT_REQUIREMENT_NAMES = A", "SUBMIT_REQUIREMENT_A is not set"),
])
def test_rule_that_cannot_be_read_stops_the_start(config, cause):
    with pytest.raises(AssertionError, match=cause), Pool(config):
        pass


def test_each_finished_job_gets_a_file(user):
    job = user.submit("executable = /bin/false", "queue 2")
    path = user.pool.dir / "log" / f"history.{job}.1"
    eventually(path.exists)
    assert {"ExitCode = 1", "ProcId = 1"} <= set(user.lines(path))
    assert f"#{job}.1#" in path.read_text()
