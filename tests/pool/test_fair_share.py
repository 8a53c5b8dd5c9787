"""Shares, quotas, limits, reservations and preemption, on real daemons."""

import csv
import os
import signal

from tests.support.pool import ExecuteHost
from tests.support.user import IDLE, OWNER, RUNNING, SLEEPER, Ev, User
from tests.support.waiting import eventually, stays

POOL_CONFIG = """
    NUM_CPUS = 8
    UID_DOMAIN = pool
    MASTER_BACKOFF_CONSTANT = 0
    MASTER_BACKOFF_FACTOR = 0
    GROUP_NAMES = lab, lab.small
    GROUP_QUOTA_lab = 4
    GROUP_QUOTA_lab.small = 2
    MATLAB_LIMIT = 3
    MACHINE_RESOURCE_GPUs = 2
    RANK = TARGET.Boss =?= true
    MAXJOBRETIREMENTTIME = ifThenElse(TARGET.Patient =?= true, 3600, 0)
    PREEMPTION_REQUIREMENTS = TARGET.Urgent =?= true && RemoteUserPrio > 2 * SubmitterUserPrio
    NEGOTIATOR_JOB_MAX_RUNTIME = MaxRuntime
"""

BRIEF = "executable = /bin/sleep\narguments = 0.2\n"
UNTIL_GO = "until [ -e $1 ]; do sleep 0.05; done"


def running(user, job):
    return user.statuses(job).count(RUNNING)


def reasons(user, job):
    return {ad.get("WaitReason") for ad in user.queue(job) if ad["JobStatus"] == IDLE}


def waiter(user, file):
    """The start of a submit file for a job that ends once that file exists."""
    user.script("wait.sh", UNTIL_GO)
    return f"executable = wait.sh\narguments = {file}\n"


def kill_negotiator(user):
    os.kill(user.pool.daemon_pid("condor_negotiator"), signal.SIGKILL)


def test_newcomer_gets_a_share_of_a_pool_full_of_short_jobs(user):
    old = user.submit(BRIEF, "accounting_group_user = old", "queue 3000")
    eventually(lambda: running(user, old) == 8)
    user.out("condor_userprio -setprio old@pool 0.5")
    new = user.submit(SLEEPER, "accounting_group_user = new", "queue 8")
    eventually(lambda: running(user, new) >= 4)
    stays(lambda: running(user, new) <= 5, seconds=0.5)  # a slot may show before its claim's end
    assert Ev.EVICTED not in user.life(old)


def test_quotas_limits_and_ceilings_hold_and_say_so(user):
    user.out("condor_userprio -setceiling low@pool 1")
    jobs = [user.submit(SLEEPER, line, "queue 4") for line in (
        "accounting_group = lab.small", "concurrency_limits = Matlab:1.5",
        "accounting_group_user = low")]
    eventually(lambda: [reasons(user, job) for job in jobs] == [{"Quota"}, {"Limit"}, {"Quota"}])
    eventually(lambda: [running(user, job) for job in jobs] == [2, 2, 1])
    assert "the concurrency limit matlab is at 3 of its capacity of 3" in user.out(
        f"condor_q -better-analyze {jobs[1]}.3").replace("\n", " ")
    assert user.rows("condor_userprio -limits")[1:] == [["matlab", "3", "3"]]
    assert ["lab", "2.00", "4.00", "no", "4.00", "0"] in user.rows("condor_userprio -quotas")
    assert user.out(f"condor_userprio -getreslist lab.small.{OWNER}@pool").endswith("Used: 2\n")

    # The next negotiator knows the ceiling from its ledger, and the claims from the schedd.
    kill_negotiator(user)
    user.finishes(user.submit("executable = /bin/true", "queue"))
    assert [running(user, job) for job in jobs] == [2, 2, 1]
    user.out("condor_userprio -setceiling low@pool -1")
    eventually(lambda: [running(user, job) for job in jobs] == [2, 2, 4])


def test_limit_is_never_overshot_by_short_jobs_or_across_a_restart(user):
    user.script("count.sh", "touch in.$1; ls in.* | wc -l >> counts; sleep 0.02; rm in.$1")
    lines = "executable = count.sh", "arguments = $(Cluster).$(Process)"
    for name in ("one", "two"):
        user.submit(*lines, f"accounting_group_user = {name}", "concurrency_limits = matlab",
                    "request_memory = 100 + 200 * ($(Process) % 3)", "queue 30")
    eventually(lambda: len(user.lines("counts")) >= 20)
    kill_negotiator(user)
    eventually(lambda: len(user.lines("counts")) == 60)
    assert max(map(int, user.lines("counts"))) <= 3


def test_limit_spans_schedds_and_waits_for_one_that_is_silent(user):
    with ExecuteHost(user.pool, "second", "DAEMON_LIST = MASTER SCHEDD\nSCHEDD_NAME = second\n"
                     "UID_DOMAIN = pool") as host:
        other = User(host)
        eventually(lambda: other.run("condor_q").returncode == 0)
        theirs = other.submit(SLEEPER, "concurrency_limits = matlab", "queue 2")
        other.logs(theirs, Ev.EXECUTE, times=2)
        schedd = host.daemon_pid("condor_schedd")
        os.kill(schedd, signal.SIGSTOP)
        try:
            kill_negotiator(user)
            mine = user.submit(SLEEPER, "concurrency_limits = matlab", "queue 3")
            user.finishes(user.submit("executable = /bin/true", "queue"))
            eventually(lambda: "yet to hear" in user.queue(mine)[0].get("WaitReasonDetail", ""))
            assert running(user, mine) == 0
        finally:
            os.kill(schedd, signal.SIGCONT)
        eventually(lambda: "at 3 of" in user.queue(mine)[2].get("WaitReasonDetail", ""))
        eventually(lambda: running(user, mine) == 1)
        other.empty_the_queue()
        eventually(lambda: running(user, mine) == 3)


def test_whole_machine_job_does_not_starve_under_one_core_jobs(user):
    small = user.submit("executable = /bin/sleep", "arguments = 0.$(n)",
                        "accounting_group_user = stream", "queue 500 n in 2, 3, 5, 7")
    eventually(lambda: running(user, small) == 8)
    large = user.submit("executable = /bin/true", "request_cpus = 8",
                        "accounting_group_user = whole", "queue")
    assert user.finishes(large)["ExitCode"] == 0
    eventually(lambda: running(user, small) == 8)
    assert Ev.EVICTED not in user.life(small)


def test_reservation_is_shown_holds_only_its_amounts_and_is_backfilled(user):
    first = user.submit(waiter(user, "go"), "request_cpus = 2", "request_gpus = 2",
                        "allowed_execute_duration = 3000", "queue")
    user.logs(first, Ev.EXECUTE)
    large = user.submit(SLEEPER, "request_cpus = 4", "request_gpus = 1", "queue")
    [ad] = eventually(lambda: user.queue("-reservations"))
    assert (ad["ClusterId"], ad["WaitReason"]) == (large, "Reservation")
    assert abs(ad["ReservedStartBy"] - ad["ServerTime"] - 3000) < 100
    assert ad["ReservedSlot"] in user.out("condor_q -reservations")
    [row] = eventually(lambda: user.rows("condor_status -reservations")[1:])
    assert row[:3] == [ad["ReservedSlot"], f"{OWNER}@pool", "4"]

    endless = user.submit(SLEEPER, "queue 3")
    too_long = user.submit(SLEEPER, "+MaxRuntime = 4000", "queue")
    eventually(lambda: running(user, endless) == 2)
    for limit in ("allowed_execute_duration = 60", "+MaxRuntime = 60"):
        user.finishes(user.submit("executable = /bin/true", limit, "queue"))
    eventually(lambda: reasons(user, f"{endless} {too_long}") == {"ReservedForOthers"})
    user.write("go")
    user.reaches(large, RUNNING)
    eventually(lambda: not user.ads("condor_status -reservations"))


def test_rank_evicts_just_the_dynamic_slots_that_one_job_needs(user):
    guests = user.submit(SLEEPER, "accounting_group_user = guest", "queue 8")
    user.logs(guests, Ev.EXECUTE, times=8)
    boss = user.submit(SLEEPER, "+Boss = true", "request_cpus = 3", "queue")
    user.reaches(boss, RUNNING)
    assert "RANK prefers" in user.logs(guests, Ev.EVICTED, times=3).text
    stays(lambda: running(user, guests) == 5, seconds=0.5)
    assert user.life(guests).count(Ev.EVICTED) == 3


def test_preempted_job_retires_first_and_is_spared_if_nobody_waits(user):
    def activity():
        return user.out("condor_status -claimed -af Activity").strip()

    guest = user.submit(waiter(user, "go"), "+Patient = true", "request_cpus = 8", "queue 2")
    user.logs(guest, Ev.EXECUTE)
    boss = user.submit(SLEEPER, "+Boss = true", "queue")
    eventually(lambda: activity() == "Retiring")
    user.out(f"condor_rm {boss}")
    eventually(lambda: activity() == "Busy")
    boss = user.submit(SLEEPER, "+Boss = true", "queue")
    eventually(lambda: activity() == "Retiring")
    user.write("go")
    user.reaches(boss, RUNNING)
    assert user.life(guest) == [Ev.SUBMIT, Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_job_with_no_retirement_is_preempted_before_one_that_has_just_begun_its_own(user):
    guests = [user.submit(SLEEPER, f"+Patient = {is_patient}", "request_cpus = 2", "queue")
              for is_patient in (True, True, False, True)]
    eventually(lambda: sorted(int(row[0]) > 0 for row in user.rows(
        "condor_status -constraint RetirementTimeRemaining>=0 -af RetirementTimeRemaining"))
        == [False, True, True, True])
    user.reaches(user.submit(SLEEPER, "+Boss = true", "request_cpus = 2", "queue"), RUNNING)
    assert [running(user, guest) for guest in guests] == [1, 1, 0, 1]


def test_priority_preempts_as_far_as_the_share_and_only_if_the_policy_says(user):
    hog = user.submit(SLEEPER, "accounting_group_user = hog", "queue 8")
    user.logs(hog, Ev.EXECUTE, times=8)
    user.out("condor_userprio -setprio hog@pool 1.5")
    calm = user.submit(SLEEPER, "accounting_group_user = calm", "queue")
    eventually(lambda: reasons(user, calm) == {"Busy"})
    user.out(f"condor_rm {calm}")
    urgent = user.submit(SLEEPER, "accounting_group_user = urgent", "+Urgent = true", "queue 8")
    eventually(lambda: (running(user, urgent), running(user, hog)) == (6, 2))
    assert "better priority" in user.logs(hog, Ev.EVICTED, times=6).text


def test_hours_are_reported_and_outlast_a_restart(user):
    def report(options):
        return list(csv.DictReader(user.out(f"condor_userprio -report -csv {options}").split("\n")))

    user.finishes(user.submit("executable = /bin/sleep", "arguments = 0.5", "request_cpus = 2",
                              "request_gpus = 1", "accounting_group = lab",
                              'accounting_group_user = =a,"b"', "queue"))
    eventually(lambda: not user.slots("DynamicSlot"))
    user.out("condor_userprio -setfactor lab.kept@pool 25")
    kill_negotiator(user)
    [row] = [row for row in report("") if row["group"] == "lab"]
    assert row["user"] == "'=a,\"b\"@pool" and float(row["cpu_hours"]) >= 1 / 3600
    assert abs(float(row["cpu_hours"]) - 2 * float(row["gpu_hours"])) < 1e-5
    assert report("-by group lab")[0] == {
        key: row[key] for key in ("group", "cpu_hours", "gpu_hours", "weighted_hours")}
    assert report(f"-from {row['month']} lab") == [row] and report("-to 2001-01") == []
    assert user.rows("condor_userprio lab.kept -af PriorityFactor") == [["25.0"]]
    user.out("condor_userprio -delete lab.kept@pool")
    assert user.rows("condor_userprio lab.kept -af PriorityFactor") == []


def test_huge_factor_keeps_to_its_column(user):
    user.out("condor_userprio -setfactor meek@pool 1e10")
    table = user.out("condor_userprio -flat -priority meek@pool").splitlines()
    assert table[4].endswith(" 10000000000.00") and len(table[4]) == len(table[3])


def test_bad_edits_are_refused(user):
    for options, words in [("-setfactor ann 5", "user@domain"), ("-setfactor a@b 0", "from 1"),
                           ("-setceiling a@b x", "whole number"), ("-delete a@b", "no submitter"),
                           ("-report -by year", "month, group"), ("-csv", "-report")]:
        assert words in user.refusal(f"condor_userprio {options}")
