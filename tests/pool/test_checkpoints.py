"""Jobs that save their state, and find it again after an eviction."""

import os
import signal

import pytest

from tests.support.user import HELD, SANDBOXED, Ev
from tests.support.waiting import eventually

POOL_CONFIG = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0"

CHECKPOINTING = "checkpoint_exit_code = 85\ntransfer_checkpoint_files = deep/state"


def stepper(user):
    user.script("job.sh", f"""
        n=$(($(cat deep/state 2>/dev/null || echo 0) + 1))
        echo step $n; echo $n >> {user.dir}/steps
        [ $n -lt 3 ] && mkdir -p deep && echo $n > deep/state && exit 85
        until [ -e {user.dir}/go ]; do sleep 0.05; done
        echo finished at $n > result
    """)


def spool_of(user, job):
    return user.pool.dir / "spool" / "jobs" / user.account.name / f"{job}.0"


def evict_at_third_step(user, *lines):
    stepper(user)
    job = user.submit(SANDBOXED, CHECKPOINTING, "transfer_output_files = result", *lines, "queue")
    eventually(lambda: user.lines("steps") == ["1", "2", "3"])
    assert spool_of(user, job).stat().st_uid == user.account.uid
    user.out(f"condor_vacate_job {job}")
    eventually(lambda: user.lines("steps") == ["1", "2", "3", "3"])
    user.write("go")
    ad = user.finishes(job)
    assert (ad["ExitCode"], ad["CheckpointNumber"], ad["NumJobStarts"]) == (0, 1, 2)
    assert user.read("result") == "finished at 3\n" and not user.exists("deep")
    assert user.lines("out") == ["step 1", "step 2", "step 3"]
    eventually(lambda: not spool_of(user, job).exists())


@pytest.mark.parametrize("who", ["user", "alice"])
def test_job_goes_on_from_its_checkpoint(request, who):
    evict_at_third_step(request.getfixturevalue(who))


def test_checkpoints_go_to_a_url(user):
    evict_at_third_step(user, f"checkpoint_destination = file://{user.dir}/store")
    assert [path.read_text() for path in sorted(user.dir.glob("store/*/*/deep/state"))] == [
        "1\n", "2\n"]


def test_job_on_a_shared_file_system_is_only_started_again(user):
    stepper(user)
    user.write("go")
    job = user.submit("executable = job.sh\noutput = out\ncheckpoint_exit_code = 85", "queue")
    assert user.finishes(job)["ExitCode"] == 0
    assert user.lines("out") == ["step 1", "step 2", "step 3"]
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_job_that_does_nothing_but_checkpoint_is_slowed(user):
    user.script("job.sh", "date +%s.%N >> starts; [ $(wc -l < starts) = 13 ] || exit 85")
    user.finishes(user.submit("executable = job.sh\ncheckpoint_exit_code = 85", "queue"))
    starts = [float(line) for line in user.lines("starts")]
    assert starts[-1] - starts[0] > 1


def test_checkpoints_while_the_schedd_is_down_are_counted_once(user):
    user.script("job.sh", """
        echo >> starts
        case $(wc -l < starts) in
        2) until [ -e go ]; do sleep 0.02; done ;;
        4) exec sleep 600 ;;
        esac
        exit 85
    """)
    job = user.submit("executable = job.sh\ncheckpoint_exit_code = 85", "queue")
    eventually(lambda: user.queue(job)[0].get("CheckpointNumber") == 0)
    schedd = user.pool.daemon("condor_schedd")
    schedd.kill(signal.SIGSTOP)
    user.write("go")
    eventually(lambda: user.read("starts") == "\n" * 4)
    schedd.kill()
    user.logs(job, Ev.RECONNECTED)
    user.out(f"condor_rm {job}")
    assert user.finishes(job)["CheckpointNumber"] == 2


def test_upload_that_fails_half_way_leaves_the_last_checkpoint(user):
    user.script("job.sh", f"""
        [ -e {user.dir}/go ] && cat a b && exit 0
        if [ -e a ]; then echo new | tee a > b; chmod 0 b; else echo good | tee a > b; fi
        exit 85
    """)
    job = user.submit(SANDBOXED, "checkpoint_exit_code = 85", "transfer_checkpoint_files = a, b",
                      'transfer_output_files = ""', "queue")
    ad = user.reaches(job, HELD)
    assert ad["HoldReasonCode"] == 12 and "checkpoint" in ad["HoldReason"]
    user.write("go")
    user.out(f"condor_release {job}")
    user.finishes(job)
    assert user.lines("out") == ["good", "good"]


@pytest.mark.parametrize("lines, status", [
    ("when_to_transfer_output = ON_EXIT_OR_EVICT", 1), ("checkpoint_exit_code = 85", 85)])
def test_what_a_job_saves_when_it_is_vacated_reaches_its_next_run(user, lines, status):
    user.script("job.sh", f"""
        [ -e notes ] && exit 0
        trap 'echo saved > notes; exit {status}' TERM
        touch {user.dir}/started
        while :; do sleep 0.05; done
    """)
    job = user.submit(SANDBOXED, lines, "queue")
    eventually(lambda: user.exists("started"))
    user.out(f"condor_vacate_job {job}")
    assert user.finishes(job)["ExitCode"] == 0
    assert user.lines("notes") == ["saved"]
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED, Ev.EXECUTE, Ev.TERMINATED]


def test_new_schedd_sweeps_the_folders_of_jobs_that_are_gone_and_no_others(user):
    gone = user.submit("executable = /bin/true", "queue")
    user.finishes(gone)
    kept = user.submit("executable = /bin/true", "hold = true", "queue")
    for job in (gone, kept):
        user.write(spool_of(user, job) / "checkpoint" / "state")
    user.pool.daemon("condor_schedd").kill()
    eventually(lambda: not spool_of(user, gone).exists())
    assert os.listdir(spool_of(user, kept)) == ["checkpoint"]
