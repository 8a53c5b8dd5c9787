"""What holds, measures and pauses a job: with cgroups in a system pool, and without them."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import workloads
from tests.support.accounts import CALLER
from tests.support.cgroups import (IS_PURE_V2, Delegated, DelegatedSystemPool, has_cgroups,
                                   own_cgroups, paths_in)
from tests.support.pool import Pool
from tests.support.processes import Process
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, SUSPENDED, Ev, User
from tests.support.waiting import eventually, stays

CONFIG = "STARTD_ENFORCE_DISK_LIMITS = true\n"

# Two loops, of which one is an orphan in a session of its own that ignores signals.
TICKER = """
    (setsid sh -c 'trap "" TERM; echo $$ >> pids; while :; do echo >> ticks; sleep 0.02; done' &)
    echo $$ >> pids
    until [ -e stop ]; do echo >> ticks; sleep 0.02; done
"""


@pytest.fixture(scope="module")
def plain_pool():
    with Pool(CONFIG + "BASE_CGROUP =") as pool:
        yield pool


@pytest.fixture(scope="module")
def cgroup_pool(site):
    if not has_cgroups():
        pytest.skip("this host gives the tests no cgroups")
    with DelegatedSystemPool(site, CONFIG) as pool:
        yield pool


def user_of(request, kind):
    pool = request.getfixturevalue(f"{kind}_pool")
    me = User(pool, pool.site.alice if kind == "cgroup" else None)
    yield me
    print(pool.log_tails())
    me.empty_the_queue()


@pytest.fixture(params=["plain", "cgroup"])
def user(request):
    yield from user_of(request, request.param)


@pytest.fixture
def confined(request):
    yield from user_of(request, "cgroup")


def submit_workload(user, arguments, *lines):
    if not user.exists("workloads.py"):  # an earlier job may be reading it
        user.write("workloads.py", Path(workloads.__file__).read_bytes())
    return user.submit("executable = /usr/bin/python3", f"arguments = workloads.py {arguments}",
                       "output = truth.$(Cluster)", *lines, "queue")


def figure(user, job, name):
    return user.queue(job)[0].get(name, 0)


def assert_true_memory(user, ad):
    truth = int(user.read(f"truth.{ad['ClusterId']}").split()[0])
    assert ad["ResidentSetSize"] == pytest.approx(truth, rel=0.03, abs=4096)


def start_ticker(user, *lines):
    user.script("job.sh", TICKER)
    job = user.submit("executable = job.sh", *lines, "queue")
    eventually(lambda: len(user.lines("pids")) == 2)
    return job, [Process.find(int(pid)) for pid in user.lines("pids")]


def is_ticking(user):
    before = user.lines("ticks")
    return eventually(lambda: user.lines("ticks") != before)


def test_memory_counts_shared_pages_once_and_file_cache_not_at_all(user):
    with open(user.write("big"), "wb") as big:
        big.write(bytes(96 << 20))
        os.fsync(big.fileno())
    sizes = {"single": 60, "tree": 96, "reader": 20}
    jobs = {submit_workload(user, f"{kind} {size} go", "request_memory = 256"): size
            for kind, size in sizes.items()}
    for job, size in jobs.items():
        eventually(lambda: figure(user, job, "CurrentMemoryUsage") >= size)
        eventually(lambda: any(int(re.search(r"(\d+) +- +MemoryUsage", event.text)[1]) >= size
                               for event in user.events(job) if event.code == Ev.IMAGE_SIZE))
    single, tree, _ = jobs
    assert re.match(r"python3 6\d MB$", figure(user, single, "LargestProcesses"))
    eventually(lambda: figure(user, tree, "NumPids") == 5)
    user.write("go")
    for job in jobs:
        ad = user.finishes(job)
        assert_true_memory(user, ad)
        assert ad["ImageSize"] == ad["ResidentSetSize_RAW"] == ad["ResidentSetSize"]
        assert "CurrentMemoryUsage" not in ad
        assert re.search(rf"Memory \(MB\) +: +{ad['MemoryUsage']} +256 +256",
                         user.logs(job, Ev.TERMINATED).text)


def test_cpu_time_and_where_the_wall_time_went(user):
    ad = user.finishes(submit_workload(user, "busy 1"))
    _, truth, read_at = map(float, user.read(f"truth.{ad['ClusterId']}").split())
    exiting = (ad["JobCurrentEndDateMs"] + 1) / 1000 - read_at  # which it could not count itself
    assert 0.98 * truth <= ad["RemoteUserCpu"] + ad["RemoteSysCpu"] <= 1.02 * truth + exiting
    parts = {name: value for name, value in ad.items() if name.startswith("Seconds")}
    assert len(parts) == 7
    assert sum(parts.values()) == pytest.approx(ad["RemoteWallClockTime"], abs=0.01)
    assert parts["SecondsOnCpu"] > 0.4
    times = ["QDateMs", "JobCurrentStartDateMs", "JobCurrentStartExecutingDateMs",
             "JobCurrentEndDateMs"]
    assert [ad[name] for name in times] == sorted(ad[name] for name in times)
    assert ad["QDateMs"] // 1000 == ad["QDate"]


def test_no_process_outlives_its_job(user):
    job, processes = start_ticker(user)
    user.write("stop")
    assert user.finishes(job)["ExitCode"] == 0
    assert not any(process.is_alive() for process in processes)


@pytest.mark.parametrize("end", ["removal", "the starter's death"])
def test_no_process_escapes_a_run_that_is_cut_short(user, end):
    job, processes = start_ticker(user, "job_max_vacate_time = 0")
    if end == "removal":
        user.out(f"condor_rm {job}")
        user.finishes(job)
    else:
        family = user.pool.processes()
        parents = {p.pid for p in family if p.name() == "condor_starter"}
        for process in family:
            if process.parent in parents and process.read("comm") == "condor_starter\n":
                process.kill()
        user.logs(job, Ev.EXECUTE, times=2)
    assert not any(process.is_alive() for process in processes)


def test_suspension_stops_every_process_until_it_is_taken_back(user):
    job, _ = start_ticker(user)
    assert user.out(f"condor_suspend {job}.0") == f"Job {job}.0 suspended\n"
    assert user.reaches(job, SUSPENDED)["TotalSuspensions"] == 1
    assert "already suspended" in user.refusal(f"condor_suspend {job}.0")
    assert int(re.search(r"suspended: (\d+)", user.logs(job, Ev.SUSPENDED).text)[1]) >= 2
    ticks = len(user.lines("ticks"))
    stays(lambda: len(user.lines("ticks")) <= ticks + 2, seconds=0.3)  # a write may be under way
    assert user.out(f"condor_continue {job}.0") == f"Job {job}.0 continued\n"
    user.reaches(job, RUNNING)
    assert is_ticking(user)
    assert "already running" in user.refusal(f"condor_continue {job}.0")
    user.write("stop")
    ad = user.finishes(job)
    assert ad["SecondsSuspended"] >= 0.3 and ad["LastSuspensionTime"] == 0
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.SUSPENDED, Ev.UNSUSPENDED, Ev.TERMINATED]


def test_a_suspended_job_can_be_held_and_runs_freely_afterwards(user):
    job, processes = start_ticker(user)
    user.out(f"condor_suspend -reason lunch {job}")
    assert user.reaches(job, SUSPENDED)["SuspendReason"].startswith("lunch")
    user.out(f"condor_hold {job}")
    assert "not running" in user.refusal(f"condor_continue {job}.0")
    eventually(lambda: not any(process.is_alive() for process in processes))
    user.out(f"condor_release {job}")
    user.logs(job, Ev.EXECUTE, times=2)
    assert is_ticking(user) and user.statuses(job) == [RUNNING]


def test_suspension_and_usage_outlast_the_schedd(user):
    job, _ = start_ticker(user)
    user.out(f"condor_suspend {job}")
    user.reaches(job, SUSPENDED)
    user.pool.daemon("condor_schedd").kill()
    user.logs(job, Ev.RECONNECTED)
    assert user.reaches(job, SUSPENDED)["MemoryUsage"] > 0
    user.out(f"condor_continue {job}")
    assert is_ticking(user)
    user.logs(job, Ev.UNSUSPENDED)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.SUSPENDED, Ev.UNSUSPENDED]


def test_a_job_that_fills_its_scratch_gets_more_and_is_then_held(user):
    user.script("job.sh", "head -c 5000000 /dev/urandom > $_CONDOR_SCRATCH_DIR/f; exec sleep 600")
    job = user.submit("executable = job.sh", "request_disk = 1MB", "retry_request_disk = 3MB",
                      "queue")
    ad = user.reaches(job, HELD)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"], ad["RequestDisk"]) == (34, 104, 3072)
    assert 3072 < ad["DiskUsage"] < 5200 and "request_disk = " in ad["HoldReason"]
    assert "will run again with 3072 KB" in user.logs(job, Ev.EVICTED).text


def test_a_swollen_machine_takes_no_more_jobs_until_it_shrinks(running):
    user = User(running(Pool("BASE_CGROUP =\nMEMORY = 300")))
    swollen = submit_workload(user, "single 200 go", "request_memory = max(127.5, ImageSize / 1e9)")
    [free] = eventually(lambda: user.slots("PartitionableSlot && Memory < 100"))
    assert free["Memory"] > 80 and user.slots("DynamicSlot")[0]["Memory"] == 128
    waiting = user.submit("executable = /bin/true", "queue")
    stays(lambda: user.statuses(waiting) == [IDLE], seconds=0.3)
    user.write("go")
    assert user.finishes(swollen)["ExitCode"] == user.finishes(waiting)["ExitCode"] == 0
    eventually(lambda: user.rows("condor_status -af Memory") == [["300"]])


def test_a_spike_of_memory_is_caught(confined):
    assert_true_memory(confined, confined.finishes(submit_workload(confined, "spike 100")))


def test_a_job_over_its_memory_is_held_even_if_only_a_child_was_killed(confined):
    confined.script("job.sh", "python3 -c 'b\"x\" * (300 << 20)'; sleep 600")
    job = confined.submit("executable = job.sh", "request_memory = 100", "queue")
    ad = confined.reaches(job, HELD)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"], ad["MemoryUsage"]) == (34, 102, 129)
    for words in ("limit of 128 megabytes", "asked for 100 MB", "request_memory = 256MB"):
        assert words in ad["HoldReason"]
    confined.logs(job, Ev.HELD)
    assert confined.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.HELD]


def test_a_job_reruns_in_a_larger_slot_if_it_asks_to_or_named_no_memory(confined):
    confined.write("go")
    wishes = {"": 512, "request_memory = 128\nretry_request_memory = 256, 1GB": 256}
    jobs = {submit_workload(confined, "single 150 go", wish): last for wish, last in wishes.items()}
    for job, last in jobs.items():
        ad = confined.finishes(job)
        assert (ad["ExitCode"], ad["RequestMemory"], ad["NumMemoryRetries"]) == (0, last, 1)
        assert confined.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.EVICTED, Ev.EXECUTE, Ev.TERMINATED]


def test_a_job_is_beneath_the_daemons_cgroup_and_cannot_change_its_own(confined):
    job = confined.submit(SLEEPER, "request_cpus = 3", "request_memory = 256", "queue")
    process = Process.find(eventually(lambda: figure(confined, job, "JobPid")))
    folders = paths_in(process.read("cgroup"))
    assert folders[""].parent.parent == confined.pool.cgroup
    [keeper] = [each for each in confined.pool.processes()
                if each.read("comm").strip() == "condor_keeper"
                and process.pid in [member.pid for member in each.family()]]
    assert paths_in(keeper.read("cgroup"))[""] != folders[""]
    if IS_PURE_V2:
        settings = {folders[""] / "memory.max": 256 << 20, folders[""] / "cpu.weight": 300}
    else:
        assert folders["memory"].parent.parent == own_cgroups()["memory"]
        settings = {folders["memory"] / "memory.limit_in_bytes": 256 << 20}
        if os.access(own_cgroups()["cpu"], os.W_OK):
            settings[folders["cpu"] / "cpu.shares"] = 300
    assert {path: int(path.read_text()) for path in settings} == settings
    for path in [*settings, folders[""] / "cgroup.procs", folders[""].parent / "cgroup.procs"]:
        assert confined.run(["test", "-w", str(path)]).returncode == 1
    confined.out(f"condor_rm {job}")
    eventually(lambda: not any(path.exists() for path in settings))


@pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="needs FUSE")
def test_waiting_for_a_file_system_is_told_from_sleep(confined):
    """The file system is one whose server never answers."""
    folder = confined.mkdir("hung")
    with open("/dev/fuse", "r+b", buffering=0) as server:
        options = f"fd={server.fileno()},rootmode=40000,user_id=0,group_id=0,allow_other"
        if subprocess.run(["mount", "-i", "-t", "fuse", "-o", options, "hung", folder],
                          pass_fds=[server.fileno()]).returncode != 0:
            pytest.skip("cannot mount a FUSE file system")
        try:
            hung = confined.submit("executable = /bin/cat", "arguments = hung/file", "queue")
            sleeper = confined.submit(SLEEPER, "queue")
            eventually(lambda: figure(confined, hung, "SecondsWaitingForRemoteFiles") > 0.5)
            eventually(lambda: figure(confined, sleeper, "SecondsAsleep") > 0)
            assert figure(confined, sleeper, "SecondsWaitingForRemoteFiles") == 0
        finally:
            subprocess.run(["umount", "-l", "-c", "-i", folder], check=True)


needs_cgroups = pytest.mark.skipif(CALLER.uid != 0 or not has_cgroups(), reason="needs cgroups")


@needs_cgroups
def test_a_personal_pool_kills_at_its_start_what_a_crash_left(running):
    config = "PERSONAL_POOL = true\nCGROUP_MEMORY_LIMIT_POLICY = none"
    user = User(running(Delegated(config, CALLER)))
    user.write("go")
    ad = user.finishes(submit_workload(user, "single 150 go", "request_memory = 128"))
    assert ad["ExitCode"] == 0 and ad["MemoryUsage"] >= 150
    job, processes = start_ticker(user, "job_lease_duration = 600")
    daemons = [p for p in user.pool.processes() if p.name().startswith("condor_")]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for daemon in daemons:
            daemon.kill(number)
    eventually(lambda: not any(daemon.is_alive() for daemon in daemons))
    assert is_ticking(user)
    user.pool.start()
    assert not any(process.is_alive() for process in processes)


@needs_cgroups
def test_a_custom_limit_and_other_slots_devices(running, site):
    pool = DelegatedSystemPool(site, """
        CGROUP_MEMORY_LIMIT_POLICY = custom
        CGROUP_HARD_MEMORY_LIMIT_EXPR = Memory + TARGET.Grace
        MACHINE_RESOURCE_INVENTORY_Cards = /bin/cat $(LOCAL_DIR)/cards
    """)
    pool.admin.write("cards", 'DetectedCards = "c"\nc = [ DeviceFiles = "/dev/full,/dev/none" ]\n')
    user = User(running(pool), site.alice)
    user.write("go")
    spared = submit_workload(user, "single 150 go", "request_memory = 128", "+Grace = 100")
    stopped = submit_workload(user, "single 150 go", "request_memory = 128", "+Grace = 10")
    user.script("job.sh", "for d in zero full; do head -c0 /dev/$d; echo $?; done")
    opener = user.submit("executable = job.sh", "output = out", "+Grace = 0", "queue")
    assert user.finishes(spared)["ExitCode"] == 0
    assert "limit of 138 megabytes" in user.reaches(stopped, HELD)["HoldReason"]
    user.finishes(opener)
    assert user.lines("out") == ["0", "1"]
