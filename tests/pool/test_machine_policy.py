"""The owner's policy on real jobs: suspension, eviction, draining and health checks."""

import os
import time

import pytest

from tests.support.pool import SystemPool, static_slots
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, SUSPENDED, Ev, User
from tests.support.waiting import eventually

# Notes the signals that it gets, and carries on.
STUBBORN = """
    trap 'echo TERM >> signals' TERM
    trap 'echo USR1 >> signals' USR1
    echo $$ >> started
    until [ -e go ]; do sleep 0.05; done
"""


def reconfigure(user, text):
    user.pool.admin.write("config.d/90-changed.conf", text)
    user.pool.admin.out("condor_reconfig")


def standing(user, job):
    return user.rows(f"condor_status -constraint 'JobId == \"{job}.0\"' -af State Activity")


def start_stubborn(user, *lines):
    user.script("job.sh", STUBBORN)
    before = len(user.lines("started"))
    job = user.submit("executable = job.sh", *lines, "queue")
    eventually(lambda: len(user.lines("started")) > before)
    return job


@pytest.fixture
def machine(user):
    """The name of the shared pool's machine, which is left as it was found."""
    name = user.rows("condor_status -af Machine")[0][0]
    yield name
    user.write("go")
    user.empty_the_queue()
    eventually(lambda: not user.slots("DynamicSlot"))
    user.out(f"condor_drain -cancel {name}")
    reconfigure(user, "")


def test_job_is_suspended_and_continued(user, machine):
    job = start_stubborn(user)
    reconfigure(user, "WANT_SUSPEND = true\nSUSPEND = true\nCONTINUE = false")
    user.reaches(job, SUSPENDED)
    eventually(lambda: standing(user, job) == [["Claimed", "Suspended"]])
    reconfigure(user, "WANT_SUSPEND = true")
    user.reaches(job, RUNNING)
    user.write("go")
    user.finishes(job)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.SUSPENDED, Ev.UNSUSPENDED, Ev.TERMINATED]


def test_preempted_job_gets_its_signal_and_then_kill_ends_it(user, machine):
    job = start_stubborn(user, "kill_sig = SIGUSR1")
    reconfigure(user, "START = false\nPREEMPT = true")
    assert eventually(lambda: user.lines("signals")) == ["USR1"]
    eventually(lambda: standing(user, job) == [["Preempting", "Vacating"]])
    reconfigure(user, "START = false\nKILL = true")
    assert "PREEMPT expression is true" in user.logs(job, Ev.EVICTED).text
    user.reaches(job, IDLE)


def test_suspended_job_is_woken_to_hear_its_signal(user, machine):
    job = start_stubborn(user)
    reconfigure(user, """
        use POLICY : Desktop
        START = false
        SUSPEND = true
        CONTINUE = false
        MaxSuspendTime = 0
        POLLING_INTERVAL = 1
    """)
    user.logs(job, Ev.SUSPENDED)
    assert eventually(lambda: user.lines("signals")) == ["TERM"]
    user.write("go")
    assert "PREEMPT expression is true" in user.logs(job, Ev.EVICTED).text


def test_retirement_spares_a_job_unless_it_waives_it(user, machine):
    reconfigure(user, "MaxJobRetirementTime = 3600")
    patient = start_stubborn(user)
    waiving = start_stubborn(user, "max_job_retirement_time = 0", "job_max_vacate_time = 0")
    reconfigure(user, "MaxJobRetirementTime = 3600\nSTART = false\nPREEMPT = true")
    user.logs(waiving, Ev.EVICTED)
    eventually(lambda: standing(user, patient) == [["Claimed", "Retiring"]])
    user.write("go")
    assert user.finishes(patient)["ExitCode"] == 0


def test_want_hold_reads_the_jobs_usage(user, machine):
    reconfigure(user, "use POLICY : Hold_If_Disk_Exceeded")
    user.script("job.sh", 'head -c 3M /dev/urandom > "$_CONDOR_SCRATCH_DIR/big"; exec sleep 600')
    ad = user.reaches(user.submit("executable = job.sh", "request_disk = 1024", "queue"), HELD)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (21, 104)
    assert ad["HoldReason"] == f"Error from slot1_1@{machine}: disk usage exceeded request_disk"


def test_keyboard_makes_the_owner_state_and_idleness_lets_a_job_in(user, machine):
    mouse = user.write("mouse")
    reconfigure(user, f"""
        SLOTS_CONNECTED_TO_CONSOLE = 1
        CONSOLE_DEVICES = {mouse}
        POLLING_INTERVAL = 1
        START = ConsoleIdle > 900
        IS_OWNER = START =?= false
    """)
    eventually(lambda: user.rows("condor_status -af State") == [["Owner"]])
    job = user.submit("executable = /bin/true", "queue")
    assert user.statuses(job) == [IDLE]
    os.utime(mouse, (time.time() - 1000,) * 2)
    assert user.finishes(job)["ExitCode"] == 0


def test_drain_empties_the_machine_until_it_is_cancelled(user, machine):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    assert "not true for slot1" in user.refusal(f"condor_drain -check 'Cpus > 99' {machine}")
    request = user.out(f"condor_drain -verbose -reason 'new kernel' slot1@{machine}").split()[-1]
    assert "being drained: new kernel" in user.logs(job, Ev.EVICTED).text
    eventually(lambda: user.out("condor_status -af State Activity DrainReason")
               == "Drained Idle new kernel\n")
    assert user.statuses(job) == [IDLE]
    assert "-cancel" in user.refusal(f"condor_drain {machine}")
    assert "request id 0" in user.refusal(f"condor_drain -cancel -request-id 0 {machine}")
    user.out(f"condor_drain -cancel -request-id {request} {machine}")
    user.logs(job, Ev.EXECUTE, times=2)
    assert not user.slots("Draining")


def test_drain_backfills_while_a_job_retires_and_then_resumes(user, machine):
    reconfigure(user, "MaxJobRetirementTime = 3600")
    retiring = start_stubborn(user)
    user.out(f"condor_drain -resume-on-completion -start 'TARGET.Filler =?= true' {machine}")
    ordinary = user.submit(SLEEPER, "queue")
    filler = user.submit(SLEEPER, "+Filler = true", "queue")
    user.logs(filler, Ev.EXECUTE)
    eventually(lambda: user.slots(f'AcceptedWhileDraining && JobId == "{filler}.0"'))
    assert user.statuses(ordinary) == [IDLE]
    user.write("go")
    user.logs(ordinary, Ev.EXECUTE)
    user.logs(filler, Ev.EVICTED)
    assert user.life(retiring) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_cancelled_drain_leaves_a_retiring_job_alone(user, machine):
    reconfigure(user, "MaxJobRetirementTime = 3600")
    job = start_stubborn(user)
    user.out(f"condor_drain {machine}")
    eventually(lambda: standing(user, job) == [["Claimed", "Retiring"]])
    user.out(f"condor_drain -cancel {machine}")
    eventually(lambda: standing(user, job) == [["Claimed", "Busy"]])
    assert not user.exists("signals")


def test_drain_can_end_in_a_reconfiguration_or_a_restart(own_pool):
    user = own_pool()
    user.pool.admin.write("config.d/90-changed.conf", "STARTD_ATTRS = New\nNew = 1\nNUM_SLOTS = 2")
    user.out("condor_drain -all -reconfig-on-completion")
    eventually(lambda: user.rows("condor_status -af State New") == [["Unclaimed", "1"]])
    user.out("condor_drain -all -restart-on-completion")
    eventually(lambda: user.rows("condor_status -af State New") == [["Unclaimed", "1"]] * 2)


def test_vacate_of_one_slot_through_the_collector(user, machine):
    spared, evicted = start_stubborn(user), start_stubborn(user)
    slot = user.queue(evicted)[0]["RemoteHost"]
    eventually(lambda: standing(user, evicted))
    collector = user.pool.admin.lines("log/.collector_address")[0]
    assert "Vacate-All-Fast" in user.out(f"condor_vacate -fast -pool '{collector}' {slot}")
    assert "administrator" in user.logs(evicted, Ev.EVICTED).text
    assert user.life(spared) == [Ev.SUBMIT, Ev.EXECUTE] and not user.exists("signals")
    user.out("condor_vacate")
    eventually(lambda: user.lines("signals"))
    assert "no startd named nowhere" in user.refusal("condor_vacate nowhere")


def test_who_lists_running_jobs(user, machine):
    assert user.out("condor_who") == ""
    job = start_stubborn(user, "arguments = a b", '+Project = "moon"')
    [pid] = user.lines("started")
    heading, row = eventually(lambda: (rows := user.rows("condor_who"))[1][5] == pid and rows)
    assert heading == ["OWNER", "CLIENT", "SLOT", "JOB", "RUNTIME", "PID", "PROGRAM"]
    assert row[2:4] == ["1_1", f"{job}.0"] and row[6:] == [f"{user.dir}/job.sh", "a", "b"]
    assert user.out("condor_who -jobs -af Project") == "moon\n"
    assert user.out("condor_who -startd -af TotalMemory") == "16384\n"


def test_slot_shows_its_jobs_attributes_but_keeps_its_own(user, machine):
    reconfigure(user, 'STARTD_JOB_ATTRS = Project Cpus\nRANK = TARGET.Project == "moon"')
    user.submit(SLEEPER, '+Project = strcat("mo", "on")', "+Cpus = 99", "queue")
    [slot] = eventually(lambda: user.slots("JobId isnt undefined"))
    assert [slot[name] for name in ("Project", "Cpus", "JobUniverse", "CurrentRank")] == [
        "moon", 1, 5, 1]


def test_cron_job_gates_jobs_and_takes_its_attributes_with_it(user, machine):
    probe = user.script("probe.sh", """
        [ -e "$1" ] && echo 'Healthy = true' || echo 'Healthy = false'
        printf 'First = 1\\rWhere = "%s %s"\\r\\nthis is no attribute\\n' "$PWD" "$COLOUR"
    """)
    reconfigure(user, f"""
        START = NodeHealthy =?= true
        STARTD_CRON_JOBLIST = health
        STARTD_CRON_HEALTH_EXECUTABLE = {probe}
        STARTD_CRON_HEALTH_ARGS = repaired
        STARTD_CRON_HEALTH_ENV = COLOUR=red
        STARTD_CRON_HEALTH_CWD = {user.dir}
        STARTD_CRON_HEALTH_PERIOD = 1s
        STARTD_CRON_HEALTH_PREFIX = Node
    """)
    job = user.submit("executable = /bin/true", "queue")
    eventually(lambda: user.out("condor_status -af NodeHealthy NodeWhere")
               == f"false {user.dir} red\n")
    assert user.statuses(job) == [IDLE] and "this is no attribute" in user.pool.log("StartLog")
    user.write("repaired")
    user.finishes(job)
    reconfigure(user, "")
    eventually(lambda: not user.slots("NodeHealthy isnt undefined"))


def test_running_cron_job_speaks_to_each_slot_and_ends_with_its_entry(own_pool):
    user = own_pool(static_slots(3))
    probe = user.script("probe.sh", f"""
        echo $$ > {user.dir}/pid
        printf 'Value = 1\\nSlotId = 1\\n-s1\\nValue = 10\\nState = "Lost"\\n- update:true\\n'
        exec sleep 600
    """)
    reconfigure(user, f"use FEATURE : StartdCronContinuous(watch, {probe})\n"
                      "STARTD_CRON_watch_SLOTS = 1, 2")
    eventually(lambda: user.rows("condor_status -af Value State") == [
        [value, "Unclaimed"] for value in ("1", "10", "undefined")])
    reconfigure(user, "")
    eventually(lambda: not user.exists(f"/proc/{user.lines('pid')[0]}"))


@pytest.mark.parametrize("lines, cause", [
    ("STARTD_CRON_JOBLIST = a", "STARTD_CRON_a_EXECUTABLE is not set"),
    ("use FEATURE : StartdCronPeriodic(a, soon, /bin/true)", '"soon" is not a period'),
    ("use FEATURE : StartdCronPeriodic(a, 0, /bin/true)", "has to be above 0"),
    ("use FEATURE : StartdCronOneShot(a, true)", "whole path"),
    ("use FEATURE : StartdCronOneShot(a, /bin/true)\nSTARTD_CRON_a_MODE = Often", "not a mode"),
    ("SLOT1_PREEMPT = (", "SLOT1_PREEMPT is not a ClassAd expression"),
])
def test_bad_policy_is_refused_with_its_place(user, machine, lines, cause):
    user.pool.admin.write("config.d/90-changed.conf", lines)
    refusal = user.refusal("condor_reconfig")
    assert cause in refusal and "90-changed.conf, line" in refusal


def test_only_an_administrator_evicts(site, running):
    alice = User(running(SystemPool(site)), site.alice)
    collector = alice.pool.admin.lines("log/.collector_address")[0]
    for command in ("condor_vacate", "condor_drain -all", f"condor_drain -all -pool '{collector}'"):
        assert "ADMINISTRATOR" in alice.refusal(command)
    assert alice.out("condor_who") == "" and not alice.slots("Draining")


def test_partitionable_slot_lists_its_dynamic_ones(user, machine):
    reconfigure(user, "POLLING_INTERVAL = 1\nSTARTD_LATCH_EXPRS = Used\nUsed = NumDynamicSlots > 0")
    user.submit(SLEEPER, "request_cpus = 2", "request_memory = 256", "queue 2")
    [parent] = eventually(lambda: user.slots("size(ChildName) == 2 && UsedValue == 1"))
    assert parent["UsedTime"] >= parent["DaemonStartTime"]
    query = "condor_status -af 'sum(ChildCpus)' ChildMemory[1] ChildName[1] UsedValue"
    rows = [["4", "256", f"slot1_2@{machine}", "1"], *[["undefined"] * 4] * 2]
    eventually(lambda: user.rows(query) == rows)
