"""condor_why, on causes that are staged for real.

On a busy machine every job truly waits for a CPU. So each cause is staged to outweigh that.
"""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.accounts import CALLER, made_up_site
from tests.support.pool import Pool
from tests.support.user import HELD, RUNNING, SLEEPER, SUSPENDED, Ev
from tests.support.waiting import eventually
from tests.support.web import WebServer

POOL_CONFIG = """
    START = (TARGET.Hours ?: 1) <= 24
    GROUP_NAMES = lab
    GROUP_QUOTA_lab = 1
    use POLICY : Hold_If_Memory_Exceeded
"""
SLOW_FILES = Path(__file__).parents[1] / "support" / "slow_files.c"

# Computes for so many seconds, and prints how long the kernel says it waited for a CPU. With
# a CPU's number it keeps to that one. It then also gives way to the machine's other work, which
# would else move to the other CPUs and make those just as crowded.
WORKER = """
    import os, sys, time
    gives_way = len(sys.argv) > 1 and sys.argv[1] != "any"
    if gives_way:
        os.sched_setaffinity(0, [int(sys.argv[1])])
        os.nice(8)
    while time.process_time() < {seconds}:
        try:
            if gives_way and os.getsid(0) == os.getpid():
                with open("/proc/self/autogroup", "w") as session:
                    session.write("8")
            gives_way = False
        except OSError as error:
            gives_way = isinstance(error, BlockingIOError)
    print(int(open("/proc/self/schedstat").read().split()[1]) / 1e9)
"""


@pytest.fixture(scope="module")
def pool():
    """It starts within the tests' own mount namespace, where there can be one."""
    if CALLER.uid == 0:
        with suppress(PermissionError):
            made_up_site()
    with Pool(POOL_CONFIG) as running:
        yield running


@pytest.fixture
def slow_mount(site, user):
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("this machine has no FUSE")
    server, folder = user.dir / "slow_files", user.mkdir("shared")
    subprocess.run(["cc", "-D_FILE_OFFSET_BITS=64", "-o", server, SLOW_FILES, "-lfuse3"],
                   check=True)
    with subprocess.Popen([server, "-f", "-o", "allow_other", folder]) as process:
        try:
            eventually((folder / "data").exists)
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=False)
            process.terminate()


def findings(user, subject):
    return json.loads(user.out(f"condor_why -json {subject}"))["findings"]


def first(user, subject):
    return findings(user, subject)[0]


def comes_to(user, subject, cause):
    return eventually(lambda: [f for f in findings(user, subject)[:1] if f["cause"] == cause])[0]


def evidence(finding):
    return "\n".join(finding["evidence"])


def follow(user, finding):
    """Runs the commands of its first advice, as a user would paste them."""
    user.out(["sh", "-ec", finding["advice"][0]["command"]])


def ids(cluster, procs):
    return [f"{cluster}.{proc}" for proc in procs]


def seconds_in_slot(ad):
    return (ad["JobCurrentEndDateMs"] - ad["JobCurrentStartDateMs"]) / 1000


# Slow jobs


def test_jobs_crowded_onto_one_core(user):
    cpus = os.sched_getaffinity(0)
    if len(cpus) < 2:
        pytest.skip("all jobs share this machine's one core")
    # Long enough that none is done before the whole crowd has come.
    user.script("work", WORKER.format(seconds=0.5), "/usr/bin/python3 -S")
    job = user.submit("executable = work", "arguments = any", "queue 3",
                      f"arguments = {max(cpus)}", "hold = true", "queue 10")
    user.logs(job, Ev.TERMINATED, 3)
    user.out(f"condor_release {job}")
    user.all_finish(job, 13)

    found = first(user, job)
    assert (found["cause"], found["jobs"]) == ("waiting-for-cpu", ids(job, range(3, 13))), found
    assert "as long as the others" in found["verdict"]
    assert "crowded onto one core" in found["verdict"]
    assert f"bound to CPU {max(cpus)} ran at the same time" in evidence(found)
    assert "taskset" in found["advice"][0]["text"]
    assert "crowded onto one core" in first(user, f"{job}.5")["verdict"]


def test_jobs_that_read_from_a_slow_mount(user, slow_mount):
    user.write("local/data", "x" * 20)
    job = user.submit("executable = /bin/dd", "arguments = if=$(folder)/data",
                      "queue 4 folder in local, shared")
    user.all_finish(job, 8)

    found = first(user, job)
    assert (found["cause"], found["jobs"]) == ("shared-files", ids(job, range(4, 8))), found
    assert f"waiting for the shared file system {slow_mount} (fuse" in found["verdict"]
    slow, others = found["times"]
    assert slow["waiting_for_shared_files"] > 3 and others["waiting_for_shared_files"] == 0


def test_healthy_cluster_gets_no_diagnosis_that_its_jobs_do_not_bear_out(user):
    def unstalled_cluster():
        """A disk or a daemon that stalls makes a job truly slow, so that cluster will not do."""
        job = user.submit("executable = work", "output = waited.$(Process)", "request_cpus = 16",
                          "request_memory = 2GB", "queue 4")
        ads = user.all_finish(job, 4)
        waited = [float(user.read(f"waited.{ad['ProcId']}")) for ad in ads]
        if all(seconds_in_slot(ad) - wait < 0.5 for ad, wait in zip(ads, waited)):
            return job, waited

    user.script("work", WORKER.format(seconds=0.2), "/usr/bin/python3 -S")
    job, waited = eventually(unstalled_cluster)

    *pace, requests = findings(user, job)
    if max(waited) < 0.5:
        assert [(f["cause"], f["trouble"]) for f in pace] == [("healthy", False)]
    assert {f["cause"] for f in pace} <= {"healthy", "waiting-for-cpu"}, pace
    assert not any("crowded" in f["verdict"] for f in pace)
    assert requests["verdict"] == "The jobs asked for too many cores and too much memory."
    assert requests["advice"][0]["command"].splitlines() == [
        "request_cpus = 1", "request_memory = 128MB", "request_disk = 128MB"]


def test_job_that_sleeps(user):
    job = user.submit("executable = /bin/sleep", "arguments = 4", "queue")
    user.finishes(job)
    found = first(user, f"{job}.0")
    assert found["cause"] == "asleep" and found["times"][0]["asleep"] > 2, found


def test_slow_transfer(user):
    class SlowFiles(dict):
        def get(self, path):
            time.sleep(3)
            return super().get(path)

    with WebServer() as server:
        server.files = SlowFiles({"/data": b"x" * 3072})
        job = user.submit("executable = /bin/true", "transfer_executable = false",
                          f"transfer_input_files = {server.url}/data", "queue")
        user.finishes(job)
    found = first(user, job)
    assert found["cause"] == "transfer" and found["times"][0]["transfer"] >= 3, found
    assert "The inputs, 3 KB, took" in evidence(found)


def test_suspension_is_named_while_it_lasts_and_afterwards(user):
    user.script("job.sh", "until [ -e go ]; do sleep 0.2; done")
    job = user.submit("executable = job.sh", "queue")
    user.logs(job, Ev.EXECUTE)
    user.out(f"condor_suspend {job}")
    user.reaches(job, SUSPENDED)
    assert first(user, job)["cause"] == "suspended"

    def outweighs_the_rest():
        times = first(user, job)["times"][0]
        return times["suspended"] > 3 + 2 * (times["asleep"] + times["waiting_for_cpu"])

    eventually(outweighs_the_rest)
    user.write("go")
    follow(user, first(user, job))
    user.finishes(job)
    found = first(user, job)
    assert found["cause"] == "suspended" and "condor_suspend" in evidence(found), found


# Idle jobs


def test_impossible_request_and_the_nearest_that_runs(user):
    job = user.submit("executable = /bin/true", "hold = true", "queue")
    user.out(f"condor_qedit {job} RequestMemory 921600 RequestCpus 64")
    user.out(f"condor_release {job}")
    found = first(user, job)
    assert found["cause"] == "impossible-request"
    assert "asks for 64 cores and 900 GB of memory" in found["verdict"]
    assert "16 cores and 16 GB of memory" in evidence(found)
    follow(user, found)
    assert user.finishes(job)["ExitCode"] == 0


def test_condition_that_no_slot_meets(user):
    job = user.submit("executable = /bin/true", "requirements = OpSys == \"it's\"", "queue")
    found = first(user, job)
    assert found["cause"] == "requirements" and 'OpSys == "it\'s"' in found["verdict"]
    assert 'OpSys is "LINUX" on every slot' in evidence(found)
    follow(user, found)
    user.finishes(job)


def test_start_that_refuses_is_named_from_both_sides(user):
    slot = user.slots("PartitionableSlot")[0]
    comes_to(user, slot["Name"], "no-demand")
    job = user.submit(SLEEPER, "+Hours = 48", "queue 3")
    found = first(user, job)
    assert found["cause"] == "refused" and found["jobs"][0] == f"{job}.0"
    assert "START needs (TARGET.Hours ?: 1) <= 24" in found["verdict"]
    assert "The job's Hours is 48." in found["evidence"]
    assert "<= 24" in comes_to(user, slot["Machine"], "refuses")["verdict"]


def test_quota_is_named_and_remembered(user):
    user.script("job.sh", "until [ -e go ]; do sleep 0.2; done")
    job = user.submit("executable = job.sh", "accounting_group = lab", "queue 2")
    user.reaches(f"{job}.0", RUNNING)
    found = comes_to(user, f"{job}.1", "quota")
    assert "the group lab is at 1 of its quota of 1" in found["verdict"]
    assert "no honest estimate" in evidence(found)
    eventually(lambda: first(user, f"{job}.0")["times"][0]["asleep"] > 3)
    user.write("go")
    assert user.all_finish(job, 2)[1]["LastWaitReason"] == "Quota"


def test_busy_pool_names_who_has_it_and_what_would_start_now(user):
    user.reaches(user.submit(SLEEPER, "request_memory = 10GB", "queue"), RUNNING)
    job = user.submit("executable = /bin/true", "request_memory = 8GB", "queue")
    found = eventually(lambda: [f for f in findings(user, job) if f["advice"]
                                and "6 GB of memory" in f["advice"][0]["text"]])[0]
    assert found["cause"] in ("busy", "reservation")
    assert f"held by {user.account.name}@" in evidence(found)
    follow(user, found)
    user.finishes(job)


# Held and failed jobs


def test_memory_hold_and_its_mending(user):
    user.script("job.py", """
        import os, time
        kept = b"x" * (150 << 20)
        while not os.path.exists("go"):
            time.sleep(0.2)
    """, "/usr/bin/python3 -S")
    job = user.submit("executable = job.py", "request_memory = 128", "queue")
    user.reaches(job, HELD)
    found = first(user, job)
    assert found["cause"] == "memory" and "128 MB" in found["verdict"]
    user.write("go")
    follow(user, found)
    ad = user.finishes(job)
    assert ad["ExitCode"] == 0 and ad["RequestMemory"] >= 256


def test_failures_are_grouped_by_cause_and_their_text_stays_text(user):
    user.write("here")
    user.write("gone")
    user.script("job.sh", r"""
        [ $1 = crash ] && kill -SEGV $$
        [ $1 = fail ] && printf 'first\n\033[2Jno \377 such table\n' >&2 && exit 3
        exit 0
    """)
    job = user.submit("executable = job.sh", "should_transfer_files = yes", "hold = true",
                      "error = err.$(Process)", "arguments = $(act)", "transfer_input_files = here",
                      "queue act in fail, fail, fail, crash, pass",
                      "transfer_input_files = gone", "queue 2 act in pass")
    (user.dir / "gone").unlink()
    user.out(f"condor_release {job}")
    user.all_finish(job, 5)
    eventually(lambda: user.statuses(job) == [HELD, HELD])

    failed, missing, crashed, *_ = findings(user, job)
    assert (failed["cause"], failed["jobs"]) == ("exit-status", ids(job, range(3)))
    assert failed["quote"] == ["first", r"\x1b[2Jno \xff such table"]
    assert (missing["cause"], missing["jobs"]) == ("missing-input", ids(job, (5, 6)))
    assert str(user.dir / "gone") in missing["verdict"]
    assert "SIGSEGV" in crashed["verdict"] and crashed["jobs"] == [f"{job}.3"]
    text = user.out(f"condor_why {job}")
    assert text.startswith("3 of the 7 jobs failed") and "\033" not in text
    user.write("gone")
    follow(user, missing)
    user.all_finish(job, 7)


def test_error_file_is_quoted_only_to_its_owner_and_only_if_it_is_a_file(alice, bob):
    alice.script("job.sh", "echo private >&2; exit 1")
    job = alice.submit("executable = job.sh", "error = err", "queue")
    alice.finishes(job)
    (alice.dir / "err").chmod(0o644)
    assert first(alice, job)["quote"] == ["private"]
    assert first(bob, job)["quote"] == [] and "only to the job's owner" in evidence(first(bob, job))
    (alice.dir / "err").unlink()
    os.mkfifo(alice.dir / "err")
    assert "not a plain file" in evidence(first(alice, job))


def test_dag_has_its_critical_path_and_its_failure(user):
    user.write("node.sub", "executable = /bin/true\nqueue\n")
    user.script("late.sh", "until grep -q 'Node quick job completed' a.dag.dagman.out; "
                           "do sleep 0.2; done; sleep 2")
    user.write("a.dag", """
        JOB top node.sub
        JOB quick node.sub
        JOB late node.sub
        JOB bottom node.sub
        PARENT top CHILD quick late
        PARENT quick late CHILD bottom
        SCRIPT PRE late late.sh
        SCRIPT POST bottom /bin/false
    """)
    dag = user.submitted("condor_submit_dag a.dag")
    user.finishes(f"{dag}.0")

    failure, path = findings(user, dag)
    assert failure["cause"] == "dag-failed"
    assert "bottom: POST Script failed with status 1" in evidence(failure)
    assert [step["node"] for step in path["path"]] == ["top", "late", "bottom"]
    assert path["path"][1]["pre_script"] >= 2


def test_what_is_not_there_is_refused(user):
    assert "neither the queue nor the history has job 9999.0" in user.refusal("condor_why 9999.0")
    assert "no slot or machine of that name" in user.refusal(["condor_why", '12.x" || true'])
    assert "name a job" in user.refusal("condor_why")
    assert "one too many" in user.refusal("condor_why 1 2")
