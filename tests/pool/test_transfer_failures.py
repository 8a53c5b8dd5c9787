"""Transfers that fail, are cut or have to wait: nothing looks finished that is not."""

import errno
import os
import select
from contextlib import contextmanager

import pytest

from tests.support.disks import small_disk
from tests.support.user import HELD, RUNNING, SANDBOXED, Ev
from tests.support.waiting import eventually

POOL_CONFIG = """
    MAX_TRANSFER_RETRY_TIME = 0
    MAX_FAILED_OUTPUT_MB = 1
    MAX_CONCURRENT_DOWNLOADS = 1
    MASTER_BACKOFF_CONSTANT = 0
    MASTER_BACKOFF_FACTOR = 0
"""

# Its outputs get no further than `gate`, for as long as that is a pipe that nobody reads.
GATED = "transfer_output_files = first, gate"


def hold_of(user, job):
    ad = user.reaches(job, HELD)
    return ad["HoldReasonCode"], ad["HoldReasonSubCode"], ad["HoldReason"]


def start_sleeper(user, *lines):
    user.script("job.sh", f"echo said; echo warned >&2; touch made {user.dir}/started; sleep 600")
    job = user.submit(SANDBOXED, "error = err", *lines, "queue")
    eventually(lambda: user.exists("started"))
    return job


@contextmanager
def stalled_job(user):
    """A job whose first output has been received, and whose second cannot be."""
    gate = user.dir / "gate"
    os.mkfifo(gate)
    reader = os.open(user.account.own(gate), os.O_RDONLY | os.O_NONBLOCK)
    try:
        user.script("job.sh", f"echo run >> {user.dir}/runs; echo said; echo whole > first;"
                              "head -c 3000000 /dev/zero > gate")
        job = user.submit(SANDBOXED, GATED, "queue")
        eventually(lambda: select.select([reader], [], [], 0)[0])
        gate.unlink()
        yield job, reader
    finally:
        os.close(reader)


def drain(reader):
    os.set_blocking(reader, True)
    while os.read(reader, 1 << 20):
        pass


def test_missing_input_holds_the_job_until_it_is_there(user):
    user.script("job.sh", "true")
    job = user.submit(SANDBOXED, "transfer_input_files = absent.in", "queue", options="-disable")
    code, subcode, reason = hold_of(user, job)
    assert (code, subcode) == (13, errno.ENOENT)
    assert "at access point" in reason and f"{user.dir}/absent.in: No such file" in reason
    user.write("absent.in")
    user.out(f"condor_release {job}")
    assert user.finishes(job)["NumJobStarts"] == 1


def test_job_that_lacks_an_output_returns_its_streams_and_the_rest_apart(user):
    user.script("job.sh", "echo said; echo partial > made; truncate -s 2M huge; exit 4")
    job = user.submit(SANDBOXED, "transfer_output_files = huge, made, absent.out", "queue")
    code, subcode, reason = hold_of(user, job)
    assert (code, subcode) == (12, errno.ENOENT)
    for words in ("at execution point", "absent.out", "exited with status 4",
                  f"{user.dir}/condor_failed.{job}.0/", "1 of its files did not fit"):
        assert words in reason
    assert user.read("out") == "said\n" and not user.exists("made")
    assert os.listdir(user.dir / f"condor_failed.{job}.0") == ["made"]


def test_output_that_cannot_be_written_leaves_no_other_under_its_name(user):
    user.mkdir("b")
    user.script("job.sh", "echo a > a; echo b > b")
    job = user.submit(SANDBOXED, "queue")
    code, subcode, reason = hold_of(user, job)
    assert (code, subcode) == (12, errno.EISDIR) and "at access point" in reason
    assert not user.exists("a") and not list(user.dir.glob(".*"))
    assert user.read(f"condor_failed.{job}.0/b") == "b\n"


def test_job_held_for_its_run_time_has_returned_its_files_by_then(user):
    job = start_sleeper(user, "allowed_execute_duration = 1")
    code, _, reason = hold_of(user, job)
    assert code == 47 and f"condor_failed.{job}.0" in reason
    assert (user.read("out"), user.read("err")) == ("said\n", "warned\n")
    assert user.exists(f"condor_failed.{job}.0/made") and not user.exists("made")
    user.logs(job, Ev.HELD)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.HELD]


@pytest.mark.parametrize("command, returned", [("hold", ["err", "out"]), ("rm", [])])
def test_hold_returns_only_the_streams_and_removal_nothing(user, command, returned):
    job = start_sleeper(user)
    user.out(f"condor_{command} {job}")
    eventually(lambda: not any("RemoteHost" in ad for ad in user.queue(job)))
    assert set(os.listdir(user.dir)) == {"job.log", "job.sh", "job.sub", "started", *returned}


@pytest.mark.parametrize("side, code", [("input", 32), ("output", 33)])
def test_limit_on_size(user, side, code):
    user.write("in", bytes(1_100_000))
    user.script("job.sh", "cp in copy")
    job = user.submit(SANDBOXED, "transfer_input_files = in", f"max_transfer_{side}_mb = 1",
                      "queue")
    assert hold_of(user, job)[0] == code and not user.exists("copy")


def test_names_that_lead_out_of_the_sandbox_stay_in_the_initial_folder(user):
    user.mkdir("outside")
    user.mkdir("iwd/results")
    (user.dir / "iwd/results/trap").symlink_to(user.dir / "outside")
    user.script("job.sh", "mkdir -p a/b results/trap; echo x > a/up; echo x > results/trap/escaped")
    common = (SANDBOXED, "initialdir = iwd", "preserve_relative_paths = true")
    user.finishes(user.submit(*common, "transfer_output_files = a/b/../up", "queue"))
    assert user.read("iwd/up") == "x\n"
    assert hold_of(user, user.submit(*common, "transfer_output_files = results", "queue"))[0] == 12
    assert os.listdir(user.dir / "outside") == []


@pytest.mark.parametrize("victim", ["shadow", "schedd"])
def test_transfer_that_is_cut_half_way_is_done_again_without_the_job(user, victim):
    with stalled_job(user) as (job, _):
        assert not user.exists("first") and list(user.dir.glob(".condor_part.*"))
        assert user.statuses(job) == [RUNNING]
        assert any(">" in row for row in user.rows(f"condor_q -nobatch {job}"))
        if victim == "schedd":
            user.pool.daemon("condor_schedd").kill()
        else:
            warm_parents = {p.pid for p in user.pool.processes() if p.name() == "condor_shadow"}
            for process in user.pool.processes():
                if process.parent in warm_parents and process.read("comm") == "condor_shadow\n":
                    process.kill()
        user.logs(job, Ev.TERMINATED)
    assert user.read("first") == "whole\n" and (user.dir / "gate").stat().st_size == 3000000
    assert user.lines("runs") == ["run"] and not list(user.dir.glob(".*"))
    assert len([event for event in user.events(job) if event.code == Ev.FILE_TRANSFER]) == 4


def test_removal_ends_a_transfer_that_is_under_way(user):
    with stalled_job(user) as (job, reader):
        user.out(f"condor_rm {job}")
        user.finishes(job)
        drain(reader)
    eventually(lambda: not list(user.dir.glob(".*")))
    assert not user.exists("first")


def test_job_waits_for_its_turn_and_says_so(user):
    with stalled_job(user) as (first, reader):
        user.script("quick.sh", "echo done")
        second = user.submit(SANDBOXED, "executable = quick.sh", "output = second", "queue")
        eventually(lambda: user.rows(f"condor_q {second} -af TransferQueued TransferringOutput")
                   == [["true", "true"]])
        assert not user.exists("second")
        drain(reader)
    user.finishes(first)
    user.finishes(second)
    assert user.read("second") == "done\n"
    assert "Entered queue to transfer output files" in user.read("job.log")


def test_full_disk_at_the_access_point_holds_the_job_in_the_end(user):
    user.script("job.sh", "echo a > a; echo b > b")
    job = user.submit(SANDBOXED, 'transfer_output_remaps = "b = /dev/full"', "queue")
    code, subcode, reason = hold_of(user, job)
    assert (code, subcode) == (12, errno.ENOSPC) and "at access point" in reason
    assert "/dev/full" in reason and not user.exists("a")


def test_full_disk_at_the_access_point_is_waited_out(site, own_pool):
    user = own_pool()
    with small_disk(user.dir / "disk", user.account) as disk:
        filler = user.write("disk/filler", bytes(1_500_000))
        user.script("job.sh", f"echo run >> {user.dir}/runs; head -c 1000000 /dev/zero > result")
        job = user.submit(SANDBOXED, "output_directory = disk", "queue")
        eventually(lambda: "No space left" in user.out(f"condor_q {job} -af LastTransferFailure"))
        assert not user.exists("disk/result")
        filler.unlink()
        assert user.finishes(job)["ExitCode"] == 0
        assert os.listdir(disk) == ["result"] and (disk / "result").stat().st_size == 1000000
    assert user.lines("runs") == ["run"]


def test_full_disk_at_the_execute_point_is_named(site, own_pool):
    user = own_pool("MAX_TRANSFER_RETRY_TIME = 0")
    execute = user.pool.dir / "execute"
    execute.rmdir()
    with small_disk(execute, user.account):
        user.write("in", bytes(3_000_000))
        user.script("job.sh", "true")
        job = user.submit(SANDBOXED, "transfer_input_files = in", "request_disk = 1", "queue")
        code, subcode, reason = hold_of(user, job)
    assert (code, subcode) == (13, errno.ENOSPC)
    assert "at execution point" in reason and "/in: No space left" in reason
