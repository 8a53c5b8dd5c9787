"""Claims, and what becomes of a job's processes and files."""

import os
import re

import pytest

from tests.support.pool import static_slots
from tests.support.processes import Process
from tests.support.user import COMPLETED, HELD, IDLE, REMOVED, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually, stays

# Its first process, and one that has left its session and ignores SIGTERM, write their ids.
ESCAPER = """
    (setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 600' &)
    echo $$ >> pids
    until [ "$(wc -l < pids)" = 2 ]; do sleep 0.01; done
"""


def starters_of(user, config_lines, count):
    user.script("job.sh", "echo $PPID >> starters")
    user.all_finish(user.submit("executable = job.sh", *config_lines, f"queue {count}"), count)
    return set(user.lines("starters"))


def test_one_claim_runs_job_after_job(user):
    assert len(starters_of(user, ["request_cpus = 16"], 30)) == 1


def test_instant_jobs_are_seen_to_start_and_so_is_a_long_one_after_them(user):
    job = user.submit("executable = /bin/sleep", "arguments = $(time)", "request_cpus = 16",
                      f"queue time in {'0, ' * 10}600")
    user.logs(job, Ev.EXECUTE, 11)
    assert user.life(job)[11:] == [Ev.EXECUTE, Ev.TERMINATED] * 10 + [Ev.EXECUTE]
    for ad in user.all_finish(job, 10):
        assert (ad["JobCurrentStartDateMs"] <= ad["JobCurrentStartExecutingDateMs"]
                <= ad["JobCurrentEndDateMs"])


def test_claim_is_given_up_after_its_work_life(own_pool):
    user = own_pool(static_slots(1) + "CLAIM_WORKLIFE = 0")
    assert len(starters_of(user, [], 4)) == 4
    assert user.rows("condor_history -af NumShadowStarts") == [["1"]] * 4


def test_jobs_run_in_order_of_priority(user):
    user.script("job.sh", "echo $1 >> order")
    job = user.submit("executable = job.sh", "arguments = $(Process)", "request_cpus = 16",
                      "priority = $(p)", "queue p in 0, 5, 0, 10")
    user.all_finish(job, 4)
    assert user.lines("order") == ["3", "1", "0", "2"]


def test_slot_is_reused_only_by_a_job_of_its_size(user):
    user.script("job.sh", "grep -E '^(Cpus|Memory) =' $_CONDOR_MACHINE_AD | xargs echo > size.$1")
    job = user.submit("executable = job.sh", "arguments = $(Process)", "request_cpus = $(c)",
                      "request_memory = $(m)", "queue c, m from (\n16 1000\n9 1000\n9 100\n16 1\n)")
    user.all_finish(job, 4)
    assert [re.findall(r"\d+", user.read(f"size.{n}")) for n in range(4)] == [
        ["16", "1024"], ["9", "1024"], ["9", "128"], ["16", "128"]]


def test_max_jobs_running_is_kept_to(own_pool):
    user = own_pool("MAX_JOBS_RUNNING = 2")
    job = user.submit(SLEEPER, "request_memory = $(m)", "queue m in 100, 200, 300, 400")
    eventually(lambda: user.statuses().count(RUNNING) == 2)
    stays(lambda: user.statuses().count(RUNNING) == 2, seconds=1)
    assert "no more slots: it has reached MAX_JOBS_RUNNING." in user.out("condor_q -analyze")
    user.out("condor_rm -constraint 'JobStatus == 2'")
    eventually(lambda: user.statuses(job) == [RUNNING] * 2)


def test_limits_on_a_submit_refuse_all_of_it(own_pool):
    user = own_pool("MAX_JOBS_PER_SUBMISSION = 5\nMAX_JOBS_PER_OWNER = 7")
    user.write("held.sub", SLEEPER + "hold = true\n")
    assert "MAX_JOBS_PER_SUBMISSION" in user.refusal("condor_submit held.sub -queue 6")
    user.out("condor_submit held.sub -queue 5")
    assert "MAX_JOBS_PER_OWNER" in user.refusal("condor_submit held.sub -queue 3")
    assert user.statuses() == [HELD] * 5


def test_no_process_outlives_its_job(user):
    user.script("job.sh", ESCAPER)
    user.finishes(user.submit("executable = job.sh", "queue"))
    assert [Process.find(int(pid)) for pid in user.lines("pids")] == [None, None]


def test_removal_sends_the_jobs_signal_and_kills_after_its_vacate_time(user):
    user.script("job.sh", f"trap 'echo USR1 > got' USR1{ESCAPER}while :; do sleep 0.05; done")
    job = user.submit("executable = job.sh", "kill_sig = SIGUSR1", "job_max_vacate_time = 1",
                      "queue")
    eventually(lambda: len(user.lines("pids")) == 2)
    user.out(f"condor_rm {job}")
    assert user.finishes(job)["JobStatus"] == REMOVED
    assert user.lines("got") == ["USR1"]
    assert [Process.find(int(pid)) for pid in user.lines("pids")] == [None, None]


def test_job_that_stops_its_starter_is_removed_all_the_same(user):
    user.script("job.sh", "echo $$ > pid; kill -STOP $PPID; exec sleep 600")
    job = user.submit("executable = job.sh", "job_max_vacate_time = 0", "queue")
    pid = int(eventually(lambda: user.lines("pid"))[0])
    user.out(f"condor_rm {job}")
    user.finishes(job)
    assert Process.find(pid) is None


def test_scratch_is_fresh_for_each_job_and_its_links_are_not_followed(user):
    user.write("precious/file", "kept")
    user.script("job.sh", f"""
        cd "$_CONDOR_SCRATCH_DIR" && ls -A >> {user.dir}/found
        ln -s {user.dir}/precious link
        mkdir -p $(seq -s/ 200) locked/inner && touch locked/inner/file
        chmod 0 locked/inner locked .
    """)
    user.all_finish(user.submit("executable = job.sh", "request_cpus = 16", "queue 2"), 2)
    assert user.lines("found") == [".chirp.config", ".job.ad", ".machine.ad"] * 2
    eventually(lambda: os.listdir(user.pool.dir / "execute") == [])
    assert user.read("precious/file") == "kept"


@pytest.mark.parametrize("deed", [
    'ln "$f" "$OLDPWD/kept$f"',
    'ln -sf "$OLDPWD/kept$f" "$f"',
    'rm "$f"; mkfifo "$f"',
    'rm "$f"; mkdir "$f"',
    'chmod 0 "$f"',
    'seq 10000 >> "$f"',
])
def test_next_job_gets_sound_ads_whatever_the_last_did_to_its_own(user, deed):
    user.script("job.sh", f"""
        cd "$_CONDOR_SCRATCH_DIR"
        echo $PWD $(grep ^ProcId .job.ad) $(cat .*.ad | grep -vc =) $(wc -l < .chirp.config) \\
            >> "$OLDPWD/found"
        [ $1 = 1 ] || for f in .job.ad .machine.ad .chirp.config; do {deed}; done
    """)
    job = user.submit("executable = job.sh", "arguments = $(Process)", "request_cpus = 16",
                      "queue 2")
    user.all_finish(job, 2)
    scratch = user.lines("found")[0].split()[0]
    assert user.lines("found") == [f"{scratch} ProcId = {proc} 0 1" for proc in range(2)]
    assert "ProcId = 1" not in user.lines("kept.job.ad")


def test_job_whose_folder_is_gone_at_its_start_is_held(user):
    job = user.submit("executable = /bin/true", "remote_initialdir = /nonexistent", "queue")
    ad = user.reaches(job, HELD)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (14, 2)
    assert "/nonexistent" in user.logs(job, Ev.HELD).text


def test_job_that_cannot_be_started_says_why_and_runs_once_it_can(own_pool):
    user = own_pool()
    (user.pool.dir / "execute").chmod(0o500)
    job = user.submit("executable = /bin/true", "queue")
    eventually(lambda: "cannot make a sandbox" in user.out(f"condor_q -better-analyze {job}"))
    [ad] = user.queue(job)
    assert "cannot make a sandbox" in ad["LastStartFailure"] and ad["NumShadowStarts"] < 10
    (user.pool.dir / "execute").chmod(0o755)
    assert "LastStartFailure" not in user.finishes(job)


@pytest.mark.parametrize("requirements, cause", [
    ('TARGET.State == "Unclaimed"', "once it is claimed"),
    ("TARGET.Memory >= 1024", "request_memory"),
])
def test_match_that_comes_to_nothing_is_explained_and_not_repeated_at_once(user, requirements,
                                                                           cause):
    job = user.submit(SLEEPER, f"requirements = {requirements}", "queue")
    eventually(lambda: cause in user.out(f"condor_q -better-analyze {job}"))
    eventually(lambda: user.rows("condor_status -negotiator -af LastNegotiationCycleMatches0")
               == [["0"]])
    assert user.statuses(job) == [IDLE]


def test_job_that_kills_its_starter_rests_between_runs(user):
    user.script("job.sh", "date +%s.%N >> starts; kill -KILL $PPID; sleep 600")
    user.submit("executable = job.sh", "queue")
    starts = eventually(lambda: len(user.lines("starts")) >= 3 and user.lines("starts"))
    assert float(starts[2]) - float(starts[1]) >= 0.9


def test_jobs_and_streams_can_share_a_file(user):
    user.script("job.sh", """
        touch here.$1; until [ -e here.0 ] && [ -e here.1 ]; do sleep 0.01; done
        echo out; echo error >&2
    """)
    user.all_finish(user.submit("executable = job.sh", "arguments = $(Process)", "output = both",
                                "error = ./both", "queue 2"), 2)
    assert sorted(user.lines("both")) == ["error", "error", "out", "out"]


def test_rank_is_judged_again_as_a_slot_is_carved(own_pool):
    user = own_pool("NUM_SLOTS_TYPE_1 = 2\nSLOT_TYPE_1_PARTITIONABLE = true")
    eventually(lambda: len(user.slots()) == 2)
    user.submit(SLEEPER, "rank = TARGET.Cpus", "queue 4")
    eventually(lambda: [ad["Cpus"] for ad in user.slots("PartitionableSlot")] == [6, 6])


def test_job_can_require_a_slots_formula_that_reads_the_job(own_pool):
    user = own_pool('Mine = TARGET.Project =?= "x"\nSTARTD_ATTRS = Mine')
    job = user.submit(SLEEPER, '+Project = "$(p)"', "requirements = TARGET.Mine", "queue p in y, x")
    eventually(lambda: user.statuses(job) == [IDLE, RUNNING])


def test_job_left_in_the_queue_goes_only_when_forced(user):
    job = user.submit("executable = /bin/true", "leave_in_queue = true", "queue")
    user.reaches(job, COMPLETED)
    user.out(f"condor_rm {job}")
    assert user.statuses(job) == [REMOVED]
    user.out(f"condor_rm -forcex {job}")
    assert user.finishes(job)["ExitCode"] == 0
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_slot_attributes_are_filled_into_a_job(user):
    job = user.submit("executable = /bin/echo", "arguments = $$(Cpus) $$([Memory * 2])",
                      "request_cpus = 3", "request_memory = 256", "output = out", "queue")
    user.finishes(job)
    assert user.read("out") == "3 512\n"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_dynamic_slots_are_bound_to_cores_of_their_own(own_pool):
    user = own_pool("NUM_CPUS = 2\nASSIGN_CPU_AFFINITY = true")
    user.script("job.sh", "grep Cpus_allowed_list /proc/self/status >> cores; exec sleep 600")
    user.submit("executable = job.sh", "queue 2")
    lines = eventually(lambda: len(user.lines("cores")) == 2 and user.lines("cores"))
    assert len({int(line.split()[1]) for line in lines}) == 2


def test_startd_finds_the_machines_cores_and_memory(own_pool):
    [slot] = own_pool("NUM_CPUS =\nMEMORY =").slots()
    memory_mib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    assert slot["Cpus"] == len(os.sched_getaffinity(0))
    assert slot["Memory"] == pytest.approx(memory_mib, rel=0.05)


def test_slot_types_take_amounts_fractions_and_what_is_left(own_pool):
    user = own_pool("""
        NUM_CPUS = 1000000
        MEMORY = 1024 * 1024 * 1024
        SLOT_TYPE_1 = cpus=4, mem=25%, disk=1/10
        NUM_SLOTS_TYPE_1 = 1
        SLOT_TYPE_2 = 1/2, c=6
        NUM_SLOTS_TYPE_2 = 1
        NUM_SLOTS_TYPE_7 = 2
        SLOT_TYPE_7_PARTITIONABLE = true
    """)
    assert [(ad["SlotType"], ad["Cpus"], ad["Memory"]) for ad in user.slots()] == [
        ("Static", 4, 1 << 28), ("Static", 6, 1 << 29), *[("Partitionable", 499995, 1 << 27)] * 2]


def test_status_views_have_what_they_show(user):
    user.logs(user.submit(SLEEPER, "queue"), Ev.EXECUTE)
    for view in ("-run", "-master", "-negotiator"):
        eventually(lambda: (text := user.out(f"condor_status {view}")) and "?" not in text)
    assert user.rows("condor_status -af GPUs TotalSlotGPUs")[0] == ["0", "0"]
