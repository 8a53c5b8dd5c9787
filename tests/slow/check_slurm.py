"""Pilots from a moved copy of their folder, in Debian's Slurm. All runs in a network namespace."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack

import pytest

from tests.pool.conftest import site  # noqa: F401 (a fixture)
from tests.support.accounts import UNPRIVILEGED
from tests.support.pool import SystemPool
from tests.support.programs import discard, scratch_folder
from tests.support.shell import Shell
from tests.support.user import IDLE, RUNNING, SLEEPER, Ev, User
from tests.support.waiting import eventually

SLURM_CONFIG = """\
ClusterName=borrowed
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=node NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
PartitionName=all Nodes=node Default=YES State=UP
"""
TRANSFER = "should_transfer_files = yes\nrequest_memory = 100\n"


@pytest.fixture(scope="module")
def slurm():
    """The shell of a Slurm user, who has the pilot's folder and no other part of Kuntur."""
    folder = scratch_folder("slurm")
    env = {"PATH": "/usr/sbin:/usr/bin:/bin", "SLURM_CONF": f"{folder}/slurm.conf"}
    (folder / "slurm.conf").write_text(
        SLURM_CONFIG.format(host=socket.gethostname().split(".")[0], folder=folder))
    subprocess.run(["mungekey", f"--keyfile={folder}/munge.key"], check=True, env=env)
    me = Shell(UNPRIVILEGED, UNPRIVILEGED.own(scratch_folder("home")), env)
    shutil.copytree(os.environ["KUNTUR_PILOT"], me.dir / "moved here")
    with ExitStack() as stack:
        def start(*words):
            daemon = stack.enter_context(subprocess.Popen(words, env=env))
            stack.callback(daemon.terminate)

        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket",
              f"--key-file={folder}/munge.key", f"--pid-file={folder}/munge.pid",
              f"--seed-file={folder}/munge.seed")
        eventually((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        eventually(lambda: me.run("sinfo -h -o %t").stdout == "idle\n")
        yield me
    discard(me.dir)
    discard(folder)


@pytest.fixture(scope="module")
def manager(site):  # noqa: F811
    with SystemPool(site, "START = false") as pool:
        yield pool


@pytest.fixture
def alice(manager):
    me = User(manager, manager.site.alice)
    yield me
    print(manager.log_tails())
    me.empty_the_queue()


@pytest.fixture
def borrow(slurm, manager):
    slurm.write("token", manager.admin.out("condor_token_create -join execute"), 0o600)
    slurm.mkdir("scratch")
    yield lambda options: slurm.out(
        f"'moved here/condor_pilot_slurm' -dir scratch -logs logs token {options}")
    slurm.out("scancel --name=kuntur-pilot")
    eventually(lambda: has_ended(slurm))
    for path in (*slurm.dir.glob("slurm-*.out"), *slurm.dir.glob("logs/*/StartLog")):
        print(path.name, path.read_text())
        path.unlink()
    assert not list((slurm.dir / "scratch").iterdir())


def has_ended(slurm):
    return slurm.out("squeue -h") == ""


def test_folder_needs_only_the_hosts_c_library(slurm):
    for program in ("condor_master", "condor_startd", "curl_plugin", "kuntur_tls.so"):
        needs = slurm.out(["ldd", f"moved here/{program}"]).splitlines()
        outside = [line.split()[0] for line in needs if "=>" in line and "moved here" not in line]
        assert set(outside) <= {"libc.so.6", "libm.so.6", "libresolv.so.2"}


def test_pilots_offer_their_allocations_run_jobs_and_leave_when_idle(slurm, borrow, alice):
    borrow("-count 2 -idle 8 -- -c 2 --mem 1500 -t 10")
    eventually(lambda: [(slot["Cpus"], slot["Memory"]) for slot in alice.slots("IsPilot")]
               == [(2, 1500)] * 2)
    alice.script("job.sh", "cat in; id -un")
    alice.write("in", "run by ")
    cluster = alice.submit(TRANSFER, "executable = job.sh\ntransfer_input_files = in\n"
                           "output = out.$(Process)\nqueue 6")
    alice.all_finish(cluster, 6)
    assert alice.read("out.5") == f"run by {UNPRIVILEGED.name}\n"
    eventually(lambda: has_ended(slurm))
    assert slurm.out("squeue -h -t all -o %T").split() == ["COMPLETED"] * 2
    assert alice.slots("IsPilot") == []


def test_pilot_gives_its_job_back_before_the_time_is_up(slurm, borrow, alice):
    job = alice.submit(SLEEPER, TRANSFER, "queue")
    borrow("-notice 35 -- --mem 1000 -t 1")
    assert "allocation is ending" in alice.logs(job, Ev.EVICTED).text
    eventually(lambda: has_ended(slurm))
    assert "TIMEOUT" not in slurm.out("squeue -h -t all -o %T")
    assert alice.statuses(job) == [IDLE]


def test_cancelled_pilot_loses_no_job(slurm, borrow, alice):
    job = alice.submit(SLEEPER, TRANSFER, "queue")
    borrow("-- --mem 1000 -t 10")
    alice.reaches(job, RUNNING)
    alice.logs(job, Ev.EXECUTE)
    slurm.out("scancel --name=kuntur-pilot")
    alice.reaches(job, IDLE)
