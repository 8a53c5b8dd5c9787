"""condor_q, condor_history, condor_rm and condor_advertise against real daemons."""

import re

from tests.support.user import HELD, OWNER, REMOVED, RUNNING, SLEEPER
from tests.support.waiting import eventually

WAITING = SLEEPER + "hold = true\n"


def ids(user, command):
    return [row[0] for row in user.rows(f"{command} -af:j Owner")]


def test_nobatch_as_nextflow_reads_it(user):
    job = user.submit(WAITING, "queue 2")
    lines = user.out("condor_q -nobatch").split("\n")
    assert lines[:2] == ["", ""]
    assert re.fullmatch(r"-- Schedd: \S+ : <\S+ @ \d\d/\d\d/\d\d \d\d:\d\d:\d\d", lines[2])
    assert lines[3] == " ID      OWNER            SUBMITTED     RUN_TIME ST PRI SIZE CMD"
    assert [line.split()[0:6:5] for line in lines[4:6]] == [[f"{job}.0", "H"], [f"{job}.1", "H"]]
    counts = "2 jobs; 0 completed, 0 removed, 0 idle, 0 running, 2 held, 0 suspended"
    assert lines[6:] == [
        "", f"Total for query: {counts} ", f"Total for all users: {counts}", "", ""]


def test_batch_counts_jobs_that_have_left(user):
    job = user.submit(WAITING, "queue 5")
    user.out(f"condor_rm {job}.0 {job}.4")
    user.all_finish(job, 2)
    assert user.rows("condor_q")[2][5:] == ["2", "_", "_", "3", "5", f"{job}.1-3"]
    assert user.rows("condor_q -limit 2")[2][5:] == ["_", "_", "_", "2", "5", f"{job}.1-2"]


def test_totals_and_limit(user):
    job = user.submit(WAITING, "queue 3")
    assert "Total for query: 1 jobs;" in user.out(f"condor_q -totals {job}.1")
    assert user.out(f"condor_q -totals {job}.1 -af Jobs AllusersJobs") == "1 3\n"
    assert ids(user, "condor_q -limit 2") == [f"{job}.0", f"{job}.1"]


def test_values_that_read_other_attributes(user):
    job = user.submit(WAITING, "+A = B + 1", "+B = 2", "queue")
    assert user.out(f"""condor_q {job} -af A 'eval("B")' 'ServerTime >= QDate'""") == "3 2 true\n"
    assert user.ads(f"condor_q {job} -attributes A") == [{"A": "/Expr(B + 1)/"}]


def test_queues_are_found_through_the_collector(user):
    [[name]] = eventually(lambda: user.rows("condor_status -schedd -af Name"))
    assert user.out("condor_q -global") == "All queues are empty\n"
    job = user.submit(WAITING, "queue")
    pool = re.search(r"[\d.]+:\d+", user.out("condor_status -collector -af MyAddress"))[0]
    for where in ("-global", f"-name {name}", f"-submitter {OWNER}", f"-pool {pool} -name {name}",
                  "-schedd-constraint true"):
        assert ids(user, f"condor_q {where}") == [f"{job}.0"], where
    assert user.rows(f"condor_q -submitter {OWNER}")[0][:3] == ["--", "Submitter:", OWNER]
    assert ids(user, f"condor_q -name {name} -name {name}") == [f"{job}.0"] * 2
    assert ids(user, "condor_q -submitter nobody") == []
    assert "elsewhere" in user.refusal("condor_q -name elsewhere")


def test_global_goes_on_past_a_schedd_that_is_down(user):
    job = user.submit(WAITING, "queue")
    ad = 'Name = "a-dead-schedd"\nMyAddress = "<127.0.0.1:1>"\n'
    user.out("condor_advertise UPDATE_SCHEDD_AD", stdin=ad)
    done = user.run("condor_q -global -af ClusterId")
    user.out("condor_advertise INVALIDATE_SCHEDD_ADS", stdin=ad)
    assert (done.returncode, done.stdout) == (1, f"{job}\n")
    assert "1 of 2 queues" in done.stderr


def test_users_see_their_own_jobs_unless_they_ask(alice, bob):
    hers, his = alice.submit(WAITING, "queue"), bob.submit(WAITING, "queue 2")
    assert ids(alice, "condor_q") == [f"{hers}.0"]
    assert f"Total for {alice.account.name}: 1 jobs;" in alice.out("condor_q")
    assert len(ids(alice, "condor_q -allusers")) == 3
    assert ids(alice, f"condor_q {bob.account.name}") == [f"{his}.0", f"{his}.1"]
    assert f"Permission denied to remove job {his}.0" in alice.refusal(f"condor_rm {his}.0")
    alice.out("condor_rm -all")
    assert bob.statuses() == [HELD, HELD]


def test_a_running_job_and_its_slot(user):
    job = user.submit(SLEEPER, "request_cpus = 16", "queue 2")
    eventually(lambda: user.statuses(job)[0] == RUNNING and user.slots("DynamicSlot"))
    host = user.queue(job)[0]["RemoteHost"]
    assert [row[::5] for row in user.rows("condor_q -run")[2:]] == [[f"{job}.0", host]]
    eventually(lambda: user.rows("condor_status -claimed -af Name") == [[host]])
    assert user.out("condor_status -avail") == ""
    assert user.rows("condor_status -compact")[1][2:4] == ["1", "16"]
    assert "waits its turn" in user.out(f"condor_q -analyze {job}.1")


def test_condor_rm_reports_on_each_argument(user):
    first, second, third = (user.submit(WAITING, "queue 3") for _ in range(3))
    assert user.out(f"condor_rm {first}.0 {second} {first}.1").splitlines() == [
        f"All jobs in cluster {second} have been marked for removal",
        f"Job {first}.0 marked for removal", f"Job {first}.1 marked for removal"]
    assert user.out(f"condor_rm {third} -constraint ProcId==2") == (
        f"All jobs matching constraint ((ProcId==2) && (ClusterId == {third})) have been marked"
        " for removal\n")
    eventually(lambda: ids(user, "condor_q") == [f"{first}.2", f"{third}.0", f"{third}.1"])
    assert user.out(f"condor_rm {OWNER}") == (
        f'All jobs of user "{OWNER}" have been marked for removal\n')


def test_condor_rm_fails_when_it_removes_nothing(user):
    job = user.submit(WAITING, "queue")
    assert user.refusal("condor_rm 9999.0") == "Job 9999.0 not found\n"
    assert user.refusal("condor_rm 9999") == "Couldn't find/remove all jobs in cluster 9999\n"
    assert "matching constraint (false)" in user.refusal("condor_rm -constraint false")
    assert user.out(f"condor_rm -totals 9999.0 {job}.0").splitlines()[1].startswith(
        "1 Succeeded, 0 Failed, 1 Not Found,")


def test_condor_rm_records_why(user):
    job = user.submit(WAITING, "queue 2")
    user.out(f"condor_rm {job}.0")
    user.out(f"condor_rm -reason 'wrong input' {job}.1")
    assert [ad["RemoveReason"] for ad in user.all_finish(job, 2)] == [
        f"via condor_rm (by user {OWNER})", f"wrong input (by user {OWNER})"]


def test_forcex_as_parsl_uses_it(user):
    job = user.submit(WAITING, "leave_in_queue = true", "queue")
    assert "not in `X' state" in user.refusal(f"condor_rm -forcex {job}.0")
    user.out(f"condor_rm {job}.0")
    user.reaches(job, REMOVED)
    assert "already marked for removal" in user.refusal(f"condor_rm {job}.0")
    assert user.out(f"condor_rm -forcex 9999.0 {job}.0") == (
        f"Job {job}.0 removed locally (remote state unknown)\n")
    eventually(lambda: not user.statuses(job))


def test_history_searches(user):
    job = user.submit(WAITING, "queue 3")
    for proc in range(3):
        user.out(f"condor_rm {job}.{proc}")
        user.finishes(f"{job}.{proc}")
    latest_first = [f"{job}.{proc}" for proc in (2, 1, 0)]
    assert ids(user, f"condor_history {job}") == latest_first
    assert ids(user, f"condor_history {job} -forwards") == latest_first[::-1]
    assert ids(user, f"condor_history -match 1 {job}") == latest_first[:1]
    assert ids(user, f"condor_history -since {job}.0") == latest_first[:2]
    assert ids(user, f"condor_history -scanlimit 2 {job}") == latest_first[:2]
    assert ids(user, f"condor_history {job} -completedsince 1") == latest_first
    assert ids(user, "condor_history -completedsince 'time() + 60'") == []
    for constraint in (f"ClusterId == {job} && ProcId == 1",
                       f'Owner == "{user.account.name.upper()}" && ClusterId + ProcId == {job} + 1 '
                       f"&& ClusterId >= {job}",
                       f'regexp("#{job}[.]1#", GlobalJobId)'):
        assert ids(user, f"condor_history -constraint '{constraint}'") == [f"{job}.1"]


def test_ads_are_advertised_merged_and_dropped(user):
    def made_up():
        return user.rows("condor_status -constraint MadeUp -af Name Size")

    user.write("ads", "".join(f'Name = "s{n}"\nMadeUp = true\nSize = {n}\nPad = "{"x" * 500}"\n\n'
                              for n in range(300)))
    assert user.out("condor_advertise -tcp -multiple UPDATE_STARTD_AD ads").startswith(
        "Sent 300 of 300 ads to ")
    assert made_up() == [[f"s{n}", str(n)] for n in range(300)]
    user.out("condor_advertise INVALIDATE_STARTD_ADS", stdin="Requirements = TARGET.Size > 1\n")
    user.out("condor_advertise MERGE_STARTD_AD", stdin='Name = "s1"\nSize = 9\n')
    assert made_up() == [["s0", "0"], ["s1", "9"]]
    user.out("condor_advertise -multiple INVALIDATE_STARTD_ADS", stdin='Name="s0"\n\nName="s1"\n')
    assert made_up() == []


def test_a_sites_own_kind_of_ad(user):
    user.out("condor_advertise UPDATE_AD_GENERIC", stdin='MyType = "Licence"\n\nName = "solver"\n')
    assert user.rows("condor_status -generic")[1:] == [["Licence", "None", "solver"]]
    assert user.out("condor_status -subsystem Licence -af Name") == "solver\n"
    assert {"Licence", "Collector"} <= set(user.out("condor_status -any -af MyType").split())
