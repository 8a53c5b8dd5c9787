"""stream_output and stream_error, for jobs that use file transfer."""

import os

import pytest

from tests.support.disks import small_disk
from tests.support.user import HELD, Ev
from tests.support.waiting import eventually

POOL_CONFIG = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0\n"


def numbers(last):
    return "".join(f"{number}\n" for number in range(1, last + 1))


def submit(user, script, *lines):
    """In the script, `await NAME` waits for that file of the user's, and `tell NAME` makes it."""
    user.script("job.sh", f"""
        await() {{ until [ -e {user.dir}/$1 ]; do sleep 0.05; done; }}
        tell() {{ touch {user.dir}/$1; }}
        {script}
    """)
    return user.submit("executable = job.sh", "should_transfer_files = YES", "output = out",
                       "stream_output = true", *lines, "queue")


def test_only_what_is_streamed_comes_early_and_all_before_the_end(user):
    user.write("out", "of an earlier job, and longer")
    job = submit(user, "echo 1; echo bad >&2; await go; seq 2 700000", "error = err")
    eventually(lambda: user.lines("out") == ["1"])
    assert not user.lines("err")
    user.write("go")
    user.logs(job, Ev.TERMINATED)
    assert user.read("out") == numbers(700000) and user.read("err") == "bad\n"


@pytest.mark.parametrize("lines, early, final", [
    ("error = err\nstream_error = true", {"out": "1\n", "err": "2\n"}, "1\n3\n"),
    ("error = out\nstream_error = true", {"out": "1\n2\n"}, "1\n2\n3\n"),
    ("error = out", {"out": "1\n2\n"}, "1\n2\n3\n"),
])
def test_standard_error(user, lines, early, final):
    job = submit(user, "echo 1; echo 2 >&2; await go; echo 3", lines)
    eventually(lambda: all(user.lines(name) == text.split() for name, text in early.items()))
    user.write("go")
    user.finishes(job)
    assert user.read("out") == final


def test_stream_goes_on_at_its_place_after_breaks(user):
    job = submit(user, "seq 1000; await more; seq 1001 900000; tell written; await go; echo 900001")
    eventually(lambda: len(user.lines("out")) == 1000)
    user.write("more")
    eventually(lambda: (user.dir / "out").stat().st_size > 4000)
    user.pool.daemon("condor_schedd").kill()
    eventually(lambda: user.exists("written") and user.read("out") == numbers(900000))
    os.truncate(user.dir / "out", 12345)  # as a crash of the submit host might
    user.logs(job, Ev.RECONNECTED)
    shadows = [process for process in user.pool.processes()
               if process.read("comm").strip() == "condor_shadow"]
    for shadow in shadows[1:]:  # the first is their warm parent
        shadow.kill()
    user.logs(job, Ev.RECONNECTED, times=2)
    user.write("go")
    assert user.finishes(job)["NumJobStarts"] == 1
    assert user.read("out") == numbers(900001)


def test_file_that_the_job_begins_again_is_not_mixed_with_the_old(user):
    job = submit(user, "echo one; await go; echo a longer line > /dev/stdout")
    eventually(lambda: user.lines("out"))
    user.write("go")
    user.finishes(job)
    assert user.read("out") == "a longer line\n"


def test_name_may_come_from_the_slot(user):
    user.finishes(submit(user, "echo one", "output = out.$$(Cpus)"))
    assert user.lines("out.1") == ["one"]


def test_last_words_of_a_removed_job_arrive(user):
    job = submit(user, "trap 'echo two; exit' TERM; echo one; await never")
    eventually(lambda: user.lines("out"))
    user.out(f"condor_rm {job}")
    user.logs(job, Ev.ABORTED)
    assert user.lines("out") == ["one", "two"]


def test_file_that_cannot_be_made_holds_the_job_before_it_runs(user):
    job = submit(user, "tell ran", "output = absent/out")
    ad = user.reaches(job, HELD)
    assert ad["HoldReasonCode"] == 9 and not user.exists("ran")
    assert f"submit host: cannot stream to {user.dir}/absent/out: No such" in ad["HoldReason"]


def test_stream_that_cannot_be_completed_is_no_success(user):
    job = submit(user, "echo one; await go; echo two")
    eventually(lambda: user.lines("out"))
    (user.dir / "out").chmod(0o400)
    user.write("go")
    assert "out: Permission denied" in user.reaches(job, HELD)["HoldReason"]


def test_full_disk_is_waited_out_without_another_run(site, own_pool):
    user = own_pool()
    with small_disk(user.dir / "small", user.account):
        ballast = user.write("small/ballast", bytes(1_900_000))
        job = submit(user, "seq 100000", "output = small/out")
        eventually(lambda: "No space left" in user.pool.log("StarterLog"))
        eventually(lambda: user.rows(f"condor_q {job} -af TransferOutFinished") != [["undefined"]])
        ballast.unlink()
        assert user.finishes(job)["NumJobStarts"] == 1
        assert user.read("small/out") == numbers(100000)


def test_run_that_resumes_from_a_checkpoint_keeps_the_earlier_output(user):
    job = submit(user, "[ -e state ] || { echo first; touch state; exit 85; }; echo next; await go",
                 "checkpoint_exit_code = 85", "transfer_checkpoint_files = state")
    eventually(lambda: user.lines("out") == ["first", "next"])
    user.out(f"condor_vacate_job {job}")
    user.logs(job, Ev.EXECUTE, times=2)
    user.write("go")
    user.finishes(job)
    assert user.lines("out") == ["first", "next"]
