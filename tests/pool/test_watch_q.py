"""condor_watch_q, and the progress that condor_wait and spooling show."""

import re
import signal
import threading

import pytest

from tests.support.terminal import Terminal, piped
from tests.support.user import COMPLETED, OWNER, SLEEPER
from tests.support.waiting import DEADLINE, eventually
from tests.support.wire import Connection, Relay, port_of

WATCH = "condor_watch_q -interval 0.05"
EXITER = "executable = /bin/sh\narguments = \"-c 'exit $(code)'\"\n"
NO_LOG = "log =\n"


def watching(user, options):
    return piped(user, f"{WATCH} {options}")


def reads(process, text):
    """Returns once a pipe has had a line with that text."""
    assert any(text in line for line in process.stdout), text


def totals(text):
    return re.findall("^Total: (.*)", text, re.MULTILINE)[-1]


def test_bars_follow_jobs_that_have_no_log(user):
    name = "evil\x1b[2J\x9b\a 日本"
    job = user.submit(EXITER, NO_LOG, f"batch_name = {name}", "hold = true",
                      "queue code in 0 0 3 0")
    with Terminal(user, WATCH, {"LANG": "C.UTF-8"}) as terminal:
        assert terminal.shows(" 4 ").startswith(r"evil\x1b[2J\u009b\x07 日本")
        assert not terminal.echoes()
        user.out(f"condor_release {job}.0 {job}.1 {job}.2")
        later = user.submit(SLEEPER, "queue")
        terminal.shows("Total: 5 jobs; 2 completed, 1 failed, 1 held, 1 running")
        terminal.shows(r"━+ 60%, [\d.]+/(s|min), \w+ left")
        terminal.type("q")
        assert terminal.status() == 0 and terminal.echoes()
        headings, first, second, *rest = terminal.lines()
    assert headings.split() == "BATCH DONE FAIL HELD RUN IDLE TOTAL RATE LEFT ID".split()
    assert first.split()[2:8] == "2 1 1 - - 4".split()
    assert second.split()[:-1] == f"ID: {later} - - - 1 - 1 - - {later}".split()
    assert first.index("━") + 2 == second.index("━")  # two of its letters are wide
    assert len(rest) == 4 and "\x1b[31m" in terminal.bytes.decode()


def test_frame_fits_the_window_and_ctrl_c_restores_it(user):
    for number in range(4):
        user.submit(SLEEPER, f"batch_name = {number}{'long' * 30}", "hold = true\nqueue")
    with Terminal(user, f"{WATCH} -wait") as terminal:
        terminal.shows("^3long")
        terminal.type("q")
        terminal.resize(50, 9)
        terminal.shows("and 2 more")
        terminal.type("\x03")
        assert terminal.status() == -signal.SIGINT and terminal.echoes()
        assert len(terminal.lines()) <= 9 and max(map(len, terminal.lines())) < 50


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_plain_terminal_gets_each_change_once_and_no_escape(user, env):
    job = user.submit(SLEEPER, "hold = true\nqueue")
    with Terminal(user, f"{WATCH} -exit none,active,9", env) as terminal:
        terminal.shows(r"\[!+\] 0%")
        user.out(f"condor_rm {job}")
        assert terminal.status() == 9
        said = terminal.sent()
    assert re.findall("Total: (.*)\r", said) == ["1 job; 1 held", "1 job; 1 removed"]
    assert "\x1b" not in said and 'code 9 because of condition "none active"' in said


def test_status_is_that_of_the_jobs_even_after_they_have_left(user):
    good = user.submit(EXITER, "success_exit_code = 2\nmax_retries = 0\nqueue code in 2 2")
    bad = user.submit(EXITER, "queue code in 0 7")
    killed = user.submit("executable = /bin/sh\narguments = \"-c 'kill $$'\"\nqueue")
    removed = user.submit(SLEEPER, "max_materialize = 1\nhold = true\nqueue 5")
    with watching(user, f"-wait {removed}") as watch:
        reads(watch, "5 jobs; 1 held, 4 waiting")
        user.out(f"condor_rm {removed}")
        assert totals(watch.stdout.read()) == "5 jobs; 5 removed" and watch.wait() == 1
    eventually(lambda: not user.statuses())
    for clusters, status, summary in [
            (good, 0, "2 jobs; 2 completed"), (killed, 128 + signal.SIGTERM, "1 job; 1 failed"),
            (f"{removed} {bad}", 7, "7 jobs; 1 completed, 1 failed, 5 removed")]:
        done = user.run(f"{WATCH} -wait -clusters {clusters}")
        assert (done.returncode, totals(done.stdout)) == (status, summary)
        assert "\x1b" not in done.stdout
    assert "neither in the queue nor in the history" in user.refusal(f"{WATCH} -wait 99999")
    assert "No jobs found" in user.run(WATCH).stderr
    done = user.run(f"{WATCH} -wait -files job.log -clusters {bad} {killed}")
    assert (done.returncode, totals(done.stdout)) == (7, "3 jobs; 1 completed, 2 failed")


def test_jobs_are_selected_and_grouped(user):
    first = user.submit(SLEEPER, "batch_name = a \"b\"\nhold = true\nqueue 2")
    second = user.submit(SLEEPER, NO_LOG, "hold = true\nqueue 3")

    def rows(options):
        said = user.out(f"{WATCH} -exit all,held -no-row-progress {options}")
        return [re.split("  +", line)[:3:2] for line in said.split("\n\n")[0].splitlines()[1:]]

    assert rows("-batches other 'a \"b\"'") == [['a "b"', "2"]]
    assert rows(f"-users nobody {OWNER} -larger-than {second}") == [[f"ID: {second}", "3"]]
    assert rows("-groupby log") == [[f"{user.dir}/job.log", "2"], ["(no log)", "3"]]
    assert rows(f"-groupby cluster -files job.log -users {OWNER}") == [
        [str(first), "2"], [str(second), "3"]]
    assert user.out(f"{WATCH} -users nobody") == ""


def test_dag_counts_as_its_nodes_and_has_its_managers_status(user):
    user.write("node.sub", EXITER + "queue")
    user.write("late.sub", EXITER + "requirements = MY.MayGo\nqueue")
    user.write("inner.dag", 'JOB x late.sub\nVARS x code="0"')
    user.write("work.dag", """
        SUBDAG EXTERNAL a inner.dag
        JOB b node.sub
        JOB c node.sub
        VARS b code="4"
        PARENT a CHILD b
        PARENT b CHILD c
    """)
    dag = user.submitted("condor_submit_dag work.dag")
    with watching(user, f"-wait {dag}") as watch:
        reads(watch, "Total: 4 jobs; 1 running, 1 idle, 2 waiting")
        user.out("condor_hold -constraint 'DAGNodeName == \"x\"'")
        reads(watch, "Total: 4 jobs; 1 held, 1 running, 2 waiting")
        user.out("condor_qedit -constraint JobStatus==5 MayGo true")
        user.out("condor_release -all")
        said = watch.stdout.read()
        assert watch.wait() == 1
    assert totals(said) == "4 jobs; 2 completed, 1 failed, 1 skipped"
    assert re.findall(r"^(?:work|ID)\S*", said.split("BATCH")[-1], re.M) == [f"work.dag+{dag}"]


def test_nothing_is_missed_across_a_schedds_death(user):
    early = user.submit(EXITER, "hold = true\nqueue code in 5 0 0")
    late = user.submit(EXITER, "hold = true\nqueue code in 0 6")
    with watching(user, f"-wait {early} {late}") as watch:
        user.out(f"condor_release {early}.0 {early}.1")
        reads(watch, "1 completed, 1 failed, 3 held")
        watch.send_signal(signal.SIGSTOP)
        user.pool.daemon("condor_schedd").kill()
        eventually(lambda: user.run(f"condor_release {late}").returncode == 0)
        user.all_finish(late, 2)
        watch.send_signal(signal.SIGCONT)
        reads(watch, "5 jobs; 2 completed, 2 failed, 1 held")
        user.out(f"condor_release {early}")
        assert totals(watch.stdout.read()) == "5 jobs; 3 completed, 2 failed"
        assert watch.wait() == 5


def test_news_is_one_ad_a_cluster_and_waits_to_be_taken(user):
    job = user.submit(SLEEPER, NO_LOG, "hold = true\nqueue 2000")
    with Connection(user.pool, "schedd") as schedd:
        assert "no news has been sent" in schedd.call("news-taken")
        schedd.call("watch-clusters", f'Jobs="{job}"\n')
        assert "\nHeld=2000\n" in schedd.receive()
        assert "already" in schedd.call("watch-clusters")
        user.empty_the_queue()
        assert "ReplyTo" in schedd.call("news-taken")
        last = schedd.receive()
    assert "\nRemoved=2000\n" in last and "\nHasLeft=true\n" in last and len(last) < 1000


def test_condor_wait_shows_progress_only_on_a_lively_terminal(user):
    job = user.submit(EXITER, "hold = true\nqueue code in 0 0 0")
    with Terminal(user, "condor_wait job.log", {"NO_COLOR": "1"}) as plain, \
            piped(user, "condor_wait job.log") as pipe, \
            Terminal(user, "condor_wait job.log") as lively:
        try:
            lively.shows("^Waiting -+ 0 of 3 jobs$")
            user.out(f"condor_release {job}.0")
            lively.shows(r"^Waiting #+-+ 1 of 3 jobs, [\d.]+/(s|min), \w+ left$")
        finally:
            user.out(f"condor_release {job}")
        assert lively.status() == 0 and lively.lines() == ["All jobs done."]
        assert plain.status() == 0 and plain.sent() == "All jobs done.\r\n"
        assert pipe.communicate(timeout=DEADLINE) == ("All jobs done.\n", "")


def test_slow_spooling_and_fetching_show_their_bytes(user):
    def over_slow_link(command, pattern):
        """The link is slow until the line has shown."""
        with Relay(port_of(user.pool), lambda _, data: (seen.wait(0.15), data)[1]) as link, \
                Terminal(user, f"{command} -addr <127.0.0.1:{link.port}>", afar) as terminal:
            try:
                eventually(lambda: re.search(pattern, terminal.sent()))
            finally:
                seen.set()
            assert terminal.status() == 0
            seen.clear()
            return terminal.lines()

    seen = threading.Event()
    afar = {"_CONDOR_RUN": str(user.mkdir("no-sockets"))}
    user.write("big", bytes(6_000_000))
    user.write("job.sub", """
        shell = head -c 1000 big >$(Process)
        transfer_input_files = big
        queue 3
    """)
    said = over_slow_link("condor_submit -terse -spool job.sub",
                          r"Spooling .* [\d.]+ MB of 6.0 MB, [\d.]+ .B/s, \w+ left")
    assert len(said) == 1 and re.fullmatch(r"\d+\.0 - \d+\.2", said[0])
    eventually(lambda: user.statuses() == [COMPLETED] * 3)
    said = over_slow_link("condor_transfer_data -all", r"Fetching .* of 3.0 kB, ")
    assert said == ["Fetching data files..."] and user.exists("2")
