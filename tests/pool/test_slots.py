"""Jobs get the cores and memory that they ask for, side by side."""

import os

import pytest

from tests.support.disks import small_disk
from tests.support.pool import Pool, static_slots
from tests.support.user import IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually, stays

POOL_CONFIG = "NUM_CPUS = 32"


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs cores 0 and 1")
def test_jobs_pinned_to_slots_run_on_that_slots_core(own_pool):
    user = own_pool(static_slots(2) + "ASSIGN_CPU_AFFINITY = true")
    names = eventually(lambda: len(slots := user.slots()) == 2 and [ad["Name"] for ad in slots])
    user.script("where.py", """
        import os, re, resource, time
        time.sleep(1)
        slot = re.search(r'^Name = "(.*)"', open(os.environ["_CONDOR_MACHINE_AD"]).read(), re.M)[1]
        print(slot, resource.getrusage(resource.RUSAGE_SELF).ru_stime, *os.sched_getaffinity(0))
    """, "/usr/bin/python3")
    targets = names * 3  # more jobs than cores, so that some have to wait
    job = user.submit("""
        executable = where.py
        output = out.$(Process)
        +TargetSlot = "$(slot)"
        requirements = TARGET.name == MY.TargetSlot
    """, f"queue slot in ({' '.join(targets)})")
    assert [ad["LastRemoteHost"] for ad in user.all_finish(job, 6)] == targets
    cores = {name: set() for name in names}
    for proc, target in enumerate(targets):
        slot, system_time, *allowed = user.read(f"out.{proc}").split()
        assert slot == target and len(allowed) == 1
        assert float(system_time) < 1, "waiting for a slot must not count as the job's system time"
        cores[slot].update(allowed)
    assert sorted(map(sorted, cores.values())) == [["0"], ["1"]]


def test_22_jobs_run_at_the_same_time(user):
    user.mkdir("arrived")
    user.script("chunk.sh", """
        touch arrived/$1
        until set -- arrived/*; [ $# = 22 ]; do sleep 1; done
    """)
    job = user.submit("executable = chunk.sh", "arguments = $(Process)", "queue 22")
    ads = user.all_finish(job, 22)  # none can finish before the last has started
    assert {(ad["ExitCode"], ad["NumJobStarts"]) for ad in ads} == {(0, 1)}
    assert len({ad["LastRemoteHost"] for ad in ads}) == 22


def test_request_cpus_defaults_to_one_and_request_memory_is_in_megabytes(user):
    eventually(lambda: not user.slots("DynamicSlot"))  # so that there is no larger slot to reuse
    job = user.submit(SLEEPER, "request_memory = 512", "queue")
    ad = user.reaches(job, RUNNING)
    assert (ad["RequestCpus"], ad["RequestMemory"]) == (1, 512)
    [slot] = eventually(lambda: user.slots(f'JobId == "{job}.0"'))
    assert (slot["Cpus"], slot["Memory"], slot["DynamicSlot"]) == (1, 512, True)


def test_request_memory_also_keeps_a_job_off_small_static_slots(own_pool):
    user = own_pool(static_slots(2))
    job = user.submit(SLEEPER, "request_memory = $(size)", "queue size in 1025, 1024")
    eventually(lambda: user.statuses(job) == [IDLE, RUNNING])
    stays(lambda: user.statuses(job) == [IDLE, RUNNING])


def test_history_tells_computing_from_waiting(user):
    user.script("work.py", """
        import time
        while time.process_time() < 2:
            sum(range(100000))
        time.sleep(3)
    """, "/usr/bin/python3")
    ad = user.finishes(user.submit("executable = work.py", "queue"))
    assert 1 <= ad["RemoteUserCpu"] + ad["RemoteSysCpu"] <= 3
    assert ad["RemoteWallClockTime"] >= 4


def test_a_job_has_htcondors_counts_and_times_of_its_runs(user):
    user.script("job.sh", f"""
        [ -e {user.dir}/again ] || exec sleep 600
        mkdir d; for n in $(seq 100); do : > d/$n; done; sleep 1
    """)
    job = user.submit("executable = job.sh", "should_transfer_files = yes", "request_cpus = 3",
                      "queue")
    user.logs(job, Ev.EXECUTE)
    eventually(lambda: "sleep" in user.queue(job)[0].get("LargestProcesses", ""))
    user.write("again")
    user.out(f"condor_vacate_job {job}")
    ad = user.finishes(job)
    assert [ad[name] for name in ("JobRunCount", "NumJobMatches", "NumVacates")] == [2, 2, 1]
    assert ad["LastMatchTime"] == ad["JobCurrentStartDate"]
    assert ad["InitialWaitDuration"] == ad["JobStartDate"] - ad["QDate"]
    assert ad["CumulativeSlotTime"] == pytest.approx(3 * ad["RemoteWallClockTime"])
    assert ad["CommittedSlotTime"] == pytest.approx(3 * ad["LastRemoteWallClockTime"])
    assert ad["ActivationDuration"] >= ad["ActivationExecutionDuration"] == ad["CommittedTime"] > 0
    assert ad["JobCurrentFinishTransferOutputDate"] == ad["TransferOutFinished"]
    assert 101 <= ad["ScratchDirFileCount"] < 110


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs cores 0 and 1")
def test_named_cores_bind_a_slot_and_its_dynamic_ones(own_pool):
    user = own_pool("ENFORCE_CPU_AFFINITY = true\nSLOT1_CPU_AFFINITY = 1")
    user.script("job.sh", "awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status")
    ad = user.finishes(user.submit("executable = job.sh", "output = out", "request_cpus = 2",
                                   "queue"))
    assert user.lines("out") == [ad["AssignedCpus"]] == ["1"]


@pytest.mark.parametrize("knob", ["RESERVED_MEMORY", "RESERVED_DISK"])
def test_reserving_more_than_there_is_stops_the_start(knob):
    with pytest.raises(AssertionError, match=f"line .*: {knob} keeps 2000000000 MB from jobs"):
        with Pool(f"{knob} = 2000000000"):
            pass


@pytest.mark.parametrize("layout, count", [("", 1), (static_slots(2), 2)])
def test_a_host_that_started_on_a_full_disk_offers_it_once_it_is_cleared(site, own_pool, layout,
                                                                         count):
    user = own_pool(layout + "POLLING_INTERVAL = 1")
    execute = user.pool.dir / "execute"
    execute.rmdir()

    def disks():
        return [(ad["Disk"], ad["TotalSlotDisk"], ad["TotalDisk"]) for ad in user.slots()
                if not ad.get("DynamicSlot")]

    with small_disk(execute, user.account):
        (execute / ".ballast").write_bytes(bytes(1920 * 1024))
        user.pool.daemon("condor_startd").kill()
        eventually(lambda: disks() == [(96 // count, 96 // count, 96)] * count)
        job = user.submit("executable = /bin/true", "request_disk = 500K", "queue")
        (execute / ".ballast").unlink()
        user.finishes(job)
        eventually(lambda: disks() == [(1536 // count, 1536 // count, 1536)] * count)
