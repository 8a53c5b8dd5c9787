"""The minimum: submit a job, watch it, get its output, remove it, look it up afterwards."""

import re
import signal

from tests.support.user import COMPLETED, IDLE, OWNER, REMOVED, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually, stays

PRINT_ARGUMENTS = """for word in "$@"; do printf '[%s]\\n' "$word"; done"""


def test_job_reads_stdin_and_writes_stdout_and_stderr(user):
    user.script("shout.sh", "tr a-z A-Z; echo grumble >&2")
    user.write("in.txt", "hello\n")
    job = user.submit("executable = shout.sh", "input = in.txt", "output = out.txt",
                      "error = err.txt", "queue")
    ad = user.finishes(job)
    assert (user.read("out.txt"), user.read("err.txt")) == ("HELLO\n", "grumble\n")
    assert (ad["JobStatus"], ad["ExitCode"], ad["ExitBySignal"], ad["NumJobStarts"]) == (
        COMPLETED, 0, False, 1)
    assert (ad["Owner"], ad["Iwd"], ad["JobUniverse"]) == (OWNER, str(user.dir), 5)
    assert ad["Cmd"] == str(user.dir / "shout.sh")
    assert ad["QDate"] <= ad["JobStartDate"] <= ad["CompletionDate"]


def test_submit_from_the_command_line_and_from_stdin(user):
    said = user.out("condor_submit executable=/bin/echo 'arguments=n$(Process)'"
                    " 'output=out.$(Process)' -queue 2")
    first = int(re.search(r"^2 job\(s\) submitted to cluster (\d+)\.$", said, re.M)[1])
    terse = user.out("condor_submit -terse -", stdin="executable = /bin/true\nqueue 3\n")
    assert terse.strip() == f"{first + 1}.0 - {first + 1}.2"
    user.all_finish(first, 2)
    assert (user.read("out.0"), user.read("out.1")) == ("n0\n", "n1\n")


def test_bad_submit_files_are_refused_and_queue_nothing(user):
    for text, culprit in [
        ("executable = no-such-program\nqueue\n", "no-such-program"),
        ("arguments = 1\nqueue\n", "executable"),
        ("executable = /bin/true\nrequirements = (Memory >\nqueue\n", "requirements"),
        ("executable = /bin/true\nuniverse = sideways\nqueue\n", "sideways"),
        ("executable = /bin/true\ninitialdir = no-such-folder\nqueue\n", "no-such-folder"),
    ]:
        user.write("bad.sub", text)
        done = user.run("condor_submit bad.sub")
        assert done.returncode == 1, text
        assert "ERROR" in done.stderr and culprit in done.stderr.lower(), text
    assert user.queue() == []


def test_failing_job_completes_with_its_exit_code(user):
    user.script("fail.sh", "exit 42")
    job = user.submit("executable = fail.sh", "queue")
    ad = user.finishes(job)
    assert (ad["JobStatus"], ad["ExitCode"], ad["ExitBySignal"]) == (COMPLETED, 42, False)
    assert "(1) Normal termination (return value 42)" in user.logs(job, Ev.TERMINATED).text


def test_job_that_dies_of_a_signal_reports_the_signal(user):
    user.script("die.sh", "kill -USR1 $$")
    job = user.submit("executable = die.sh", "queue")
    ad = user.finishes(job)
    assert (ad["JobStatus"], ad["ExitBySignal"], ad["ExitSignal"]) == (
        COMPLETED, True, signal.SIGUSR1)
    end = user.logs(job, Ev.TERMINATED)
    assert f"(0) Abnormal termination (signal {signal.SIGUSR1:d})" in end.text


def test_arguments_in_both_syntaxes(user):
    user.script("args.sh", PRINT_ARGUMENTS)
    old = user.submit("executable = args.sh", r"""arguments = a   \"b\" 'c d' * $HOME""",
                      "output = old", "queue")
    new = user.submit("executable = args.sh", """arguments = "a 'b  c' ""d"" 'it''s' '' e\\f" """,
                      "output = new", "queue")
    user.finishes(old)
    user.finishes(new)
    assert user.lines("old") == ["[a]", '["b"]', "['c]", "[d']", "[*]", "[$HOME]"]
    assert user.lines("new") == ["[a]", "[b  c]", '["d"]', "[it's]", "[]", "[e\\f]"]


def test_environment_in_both_syntaxes(user):
    old = user.submit("executable = /usr/bin/env", "environment = A=1;B=two words",
                      "output = old", "queue")
    new = user.submit("executable = /usr/bin/env", """environment = "A=1 B='x  y;z' C=""q"" D=" """,
                      "output = new", "queue")
    user.finishes(old)
    user.finishes(new)
    assert {"A=1", "B=two words"} <= set(user.lines("old"))
    assert {"A=1", "B=x  y;z", 'C="q"', "D="} <= set(user.lines("new"))


def test_submitters_environment_is_passed_only_on_request(user):
    user.write("env.sub", "executable = /usr/bin/env\nqueue\n")
    for name, getenv in [("none", ""), ("all", "getenv=true"), ("some", "getenv=RED")]:
        job = user.submitted(f"env RED=1 BLUE=2 condor_submit output={name} {getenv} env.sub")
        user.finishes(job)
    passed = {name: {"RED=1", "BLUE=2"} & set(user.lines(name)) for name in ("none", "all", "some")}
    assert passed == {"none": set(), "all": {"RED=1", "BLUE=2"}, "some": {"RED=1"}}


def test_job_can_read_its_own_ad_and_its_slots_ad(user):
    user.script("look.sh", """
        cat "$_CONDOR_JOB_AD" > job.ad
        cat "$_CONDOR_MACHINE_AD" > machine.ad
        test -w "$_CONDOR_SCRATCH_DIR" && echo "$OMP_NUM_THREADS"
    """)
    job = user.submit("executable = look.sh", "request_cpus = 3", '+Colour = "red"',
                      "output = out", "queue")
    user.finishes(job)
    assert {f"ClusterId = {job}", 'Colour = "red"'} <= set(user.lines("job.ad"))
    assert "Cpus = 3" in user.lines("machine.ad")
    assert user.read("out") == "3\n"


def test_log_has_submit_execute_and_terminate_events(user):
    job = user.submit("executable = /bin/true", "queue")
    end = user.logs(job, Ev.TERMINATED)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]
    stamp = rf"\({job:03}\.000\.000\) \d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d"
    for line in (rf"000 {stamp} Job submitted from host: <.*>",
                 rf"001 {stamp} Job executing on host: <.*>",
                 rf"005 {stamp} Job terminated\."):
        assert re.search(f"^{line}$", user.read("job.log"), re.M)
    assert re.search(r"Usr \d+ \d\d:\d\d:\d\d, Sys \d+ \d\d:\d\d:\d\d +- +Run Remote Usage",
                     end.text)
    assert re.search(r"Partitionable Resources : +Usage +Request +Allocated", end.text)


def test_condor_q_sums_up_each_batch_on_one_line(user):
    job = user.submit(SLEEPER, "batch_name = mixed", "queue 2", "requirements = false", "queue",
                      "hold = true", "queue")
    eventually(lambda: user.statuses(job).count(RUNNING) == 2)
    banner, header, batch, totals, *_ = user.rows("condor_q")
    assert banner[:2] == ["--", "Schedd:"]
    assert header == "OWNER BATCH_NAME SUBMITTED DONE RUN IDLE HOLD TOTAL JOB_IDS".split()
    assert batch[:2] + batch[4:] == [OWNER, "mixed", "_", "2", "1", "1", "4", f"{job}.0-3"]
    assert " ".join(totals) == (
        "Total for query: 4 jobs; 0 completed, 0 removed, 1 idle, 2 running, 1 held, 0 suspended")


def test_condor_q_nobatch_shows_one_line_for_each_job(user):
    job = user.submit(SLEEPER, "queue", "requirements = false", "priority = 7", "queue",
                      "hold = true", "queue")
    user.reaches(f"{job}.0", RUNNING)
    _, header, *jobs = user.rows("condor_q -nobatch")[:5]
    assert header == "ID OWNER SUBMITTED RUN_TIME ST PRI SIZE CMD".split()
    assert [[row[0], row[1], row[5], row[6]] for row in jobs] == [
        [f"{job}.0", OWNER, "R", "0"], [f"{job}.1", OWNER, "I", "7"], [f"{job}.2", OWNER, "H", "7"]]
    assert all(re.fullmatch(r"\d+\+\d\d:\d\d:\d\d", row[4]) and row[8:] == ["sleep", "600"]
               for row in jobs)


def test_condor_q_output_for_scripts(user):
    job = user.submit(SLEEPER, "hold = true", '+Tag = "a b"', "+Twice = 2 * $(Process)",
                      "My.Flag = true", "queue 2")
    assert user.out(f"condor_q {job} -af ProcId Tag Twice Flag Missing").splitlines() == [
        "0 a b 0 true undefined", "1 a b 2 true undefined"]
    assert user.rows(f"condor_q {job}.1 -af:jh 'ProcId+10'") == [
        ["ID", "ProcId+10"], [f"{job}.1", "11"]]
    assert user.out(f"condor_q {job}.1 -af:t Tag ProcId") == "a b\t1\n"
    assert user.out(f"condor_q {job}.1 -af:r Twice").strip() == "2 * 1"
    assert user.out("condor_q -constraint 'Twice > 0'"
                    " -format '%d.' ClusterId -format '%d\\n' ProcId") == f"{job}.1\n"
    assert {'Tag = "a b"', "Twice = 2 * 1", "JobStatus = 5"} <= set(
        user.out(f"condor_q -l {job}.1").splitlines())
    assert user.ads(f"condor_q {job}.1 -attributes Tag,Twice,Flag")[0].items() >= {
        "Tag": "a b", "Twice": "/Expr(2 * 1)/", "Flag": True}.items()
    assert user.out(f"condor_q {job + 1} -af ProcId") == ""


def test_condor_status_shows_slots_and_daemons(user):
    eventually(lambda: len(user.slots()) == 1)
    header, slot, totals, *_ = user.rows("condor_status")
    assert header == "Name OpSys Arch State Activity LoadAv Mem ActvtyTime".split()
    assert slot[0].startswith("slot1@")
    assert (slot[1], slot[3], slot[4]) == ("LINUX", "Unclaimed", "Idle")
    assert totals[:4] == ["Total", "Owner", "Claimed", "Unclaimed"]
    assert user.rows("condor_status -af SlotType TotalCpus TotalMemory") == [
        ["Partitionable", "16.0", "16384"]]
    for option, kind in [("-schedd", "Scheduler"), ("-master", "DaemonMaster"),
                         ("-negotiator", "Negotiator")]:
        assert eventually(lambda: user.rows(f"condor_status {option} -af MyType")) == [[kind]]


def test_partitionable_slot_is_carved_up_and_made_whole_again(user):
    def shape():
        return [(ad["SlotType"], ad["State"], ad["Cpus"], ad["Memory"]) for ad in user.slots()]

    eventually(lambda: shape() == [("Partitionable", "Unclaimed", 16, 16384)])
    job = user.submit(SLEEPER, "request_cpus = 4", "request_memory = 2GB", "queue")
    ad = user.reaches(job, RUNNING)
    eventually(lambda: shape() == [("Partitionable", "Unclaimed", 12, 14336),
                                   ("Dynamic", "Claimed", 4, 2048)])
    [slot] = eventually(lambda: user.slots('DynamicSlot && Activity == "Busy"'))
    assert re.match(r"slot1_\d+@", slot["Name"]) and slot["Name"] == ad["RemoteHost"]
    assert (slot["JobId"], slot["RemoteOwner"]) == (f"{job}.0", ad["User"])
    user.out(f"condor_rm {job}")
    eventually(lambda: shape() == [("Partitionable", "Unclaimed", 16, 16384)])


def test_job_that_fits_nowhere_waits_without_blocking_others(user):
    big = user.submit(SLEEPER, "request_cpus = 17", "queue")
    user.finishes(user.submit("executable = /bin/true", "queue"))
    stays(lambda: user.statuses(big) == [IDLE], seconds=2)
    assert "RequestCpus" in user.out(f"condor_q -better-analyze {big}.0")


def test_condor_rm_ends_a_running_job_and_its_children(user):
    user.script("parent.sh", "sleep 600 & echo $$ $! > pids; wait")
    job = user.submit("executable = parent.sh", "queue")
    pids = eventually(lambda: user.lines("pids"))[0].split()
    assert user.out(f"condor_rm {job}.0").strip() == f"Job {job}.0 marked for removal"
    ad = user.finishes(job)
    assert ad["JobStatus"] == REMOVED and "condor_rm" in ad["RemoveReason"]
    user.logs(job, Ev.ABORTED)
    assert user.life(job)[-1] == Ev.ABORTED and Ev.TERMINATED not in user.life(job)
    eventually(lambda: not any(user.exists(f"/proc/{pid}/cwd") for pid in pids))
    assert user.run(f"condor_rm {job}.0").returncode == 1


def test_condor_wait_returns_when_the_jobs_are_done(user):
    quick = user.submit("executable = /bin/true", "queue 2")
    slow = user.submit(SLEEPER, "queue")
    assert user.out(f"condor_wait job.log {quick}").strip() == "All jobs done."
    assert user.life(quick).count(Ev.TERMINATED) == 2
    assert user.run("condor_wait -num 2 job.log").returncode == 0
    assert user.run("condor_wait -wait 1 job.log").returncode == 1
    user.out(f"condor_rm {slow}")
    assert user.run("condor_wait job.log").returncode == 0
    assert user.run("condor_wait no-such.log").returncode == 1


def test_condor_history_lists_the_newest_first(user):
    user.script("exit.sh", "exit $1")
    first = user.submit("executable = exit.sh", "arguments = 5", "queue")
    user.finishes(first)
    second = user.submit(SLEEPER, "hold = true", "queue")
    user.out(f"condor_rm {second}")
    user.finishes(second)
    header, *jobs = user.rows("condor_history -limit 2")
    assert header == "ID OWNER SUBMITTED RUN_TIME ST COMPLETED CMD".split()
    assert [(row[0], row[1]) for row in jobs] == [(f"{second}.0", OWNER), (f"{first}.0", OWNER)]
    assert "X" in jobs[0] and "C" in jobs[1]
    assert user.rows("condor_history -constraint 'ExitCode == 5' -af ClusterId") == [[str(first)]]
    assert "ExitCode = 5" in user.out(f"condor_history -l {first}.0").splitlines()
