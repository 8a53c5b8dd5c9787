"""Commands whose schedd dies, or whose connection is cut, in the middle of a request."""

import contextlib
import select
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.user import HELD, SLEEPER, Ev
from tests.support.waiting import DEADLINE, eventually
from tests.support.wire import Connection, connect

WAITING = f"{SLEEPER}requirements = false\n"


@pytest.fixture
def user(own_pool):
    """In a shared pool, a new schedd could briefly list the last test's jobs again."""
    return own_pool("MASTER_BACKOFF_CEILING = 1")


def frames(client, schedd):
    """Passes frames both ways, each once it has been yielded."""
    with contextlib.suppress(ConnectionError):
        while ready := select.select([client, schedd], [], [], DEADLINE)[0]:
            if not (prefix := ready[0].recv(4, socket.MSG_WAITALL)):
                return
            data = ready[0].recv(struct.unpack(">I", prefix)[0], socket.MSG_WAITALL)
            yield data.decode()
            (client if ready[0] is schedd else schedd).sendall(prefix + data)


def cut(user, command, text, nth=1, kills=True, stdin=""):
    """Runs a command through a stand-in for the schedd's socket. That cuts the connection at the
    nth frame to hold `text`, and may kill the schedd. Returns the status, output and errors."""
    path = user.mkdir("run") / "schedd.sock"
    path.unlink(missing_ok=True)
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener, \
            ThreadPoolExecutor() as threads:
        path.chmod(0o666)
        process = user.start(command, {"_CONDOR_RUN": str(path.parent)})
        output = threads.submit(process.communicate, stdin, DEADLINE)
        while not output.done():
            if not select.select([listener], [], [], 0.01)[0]:
                continue
            with listener.accept()[0] as client, connect(user.pool, "schedd") as schedd:
                schedd.settimeout(None)
                for frame in frames(client, schedd):
                    if text in frame and (nth := nth - 1) == 0:
                        if kills:
                            kill_schedd(user)
                        break
        process.kill()
    assert nth <= 0, "nothing was cut"
    return process.wait(), *output.result()


def kill_schedd(user):
    schedd = user.pool.daemon("condor_schedd")
    schedd.kill()
    eventually(lambda: not schedd.is_alive())


@pytest.mark.parametrize("kills", [True, False])
@pytest.mark.parametrize("frame", ["ReplyTo=1", "Commit=true", "ReplyTo=2"])
def test_submit_is_queued_once_wherever_it_is_cut(user, frame, kills):
    user.write("job.sub", f"{WAITING}log = job.log\n+Mine = $(Cluster)\nunused = 1\nqueue 2")
    status, said, errors = cut(user, "condor_submit -terse job.sub", frame, kills=kills)
    assert (status, errors.count("WARNING")) == (0, 1), errors
    cluster = said.split(".")[0]
    assert user.life() == [Ev.SUBMIT, Ev.SUBMIT]
    assert user.rows("condor_q -af ClusterId Mine") == [[cluster, cluster]] * 2


def test_submit_from_a_pipe_says_whether_it_was_queued(user):
    description = f"{WAITING}queue"
    user.write("job.sub", f"{description} x from /dev/stdin")
    for command in ("condor_submit", "sh -c 'echo a | condor_submit job.sub'"):
        status, said, errors = cut(user, command, "Commit=true", kills=False, stdin=description)
        assert (status, said) == (1, "") and "no job was queued" in errors
    assert user.statuses() == []
    assert cut(user, "condor_submit", "ReplyTo=2", stdin=description)[0] == 0
    assert len(user.statuses()) == 1


def test_commit_that_was_said_not_to_be_queued_is_refused_when_it_comes(user):
    key = 'Key="late"\nSerial=1\n'
    with Connection(user.pool, "schedd") as first, Connection(user.pool, "schedd") as second:
        first.call("submit-begin")
        assert "IsQueued=false" in second.call("submit-confirm", key)
        assert "settled" in first.call("submit-jobs", f"Commit=true\n{key}",
                                       "JobStatus=5\nJobUniverse=5\n\n\n")
    assert user.statuses() == []


@pytest.mark.parametrize("frame", ["Serial=", "ReplyTo="])
def test_action_is_done_once_and_reported_as_if_nothing_had_happened(user, frame):
    job = user.submit(WAITING, "queue 2")
    for command, said in [(f"condor_prio +1 {job}", ""),
                          (f"condor_hold {job}.0", f"Job {job}.0 held\n"),
                          (f"condor_rm {job}.1", f"Job {job}.1 marked for removal\n")]:
        assert cut(user, command, frame) == (0, said, "")
    eventually(lambda: user.rows("condor_q -af JobPrio JobStatus") == [["1", str(HELD)]])


def test_long_action_goes_on_where_the_dead_schedd_stopped(user):
    job = user.submit(WAITING, "queue 400")
    slow = f'size(split(strcat(ProcId, "{" x" * 5000}"))) > 0'
    request = f'Jobs="{job}"\nBy=1\nKey="long"\nSerial=1\nConstraint={slow}\n'
    with Connection(user.pool, "schedd") as watcher, Connection(user.pool, "schedd") as actor:
        actor.send("shift-priority", request)
        # By the time that this job has changed, the first slices are on disk.
        while "JobPrio=1" not in watcher.ask("query-jobs", f'Jobs="{job}.40"\n'):
            pass
        kill_schedd(user)
    with Connection(user.pool, "schedd") as actor:
        assert "Done=400" in actor.call("shift-priority", request)
    assert set(user.out("condor_q -af JobPrio").split()) == {"1"}


def test_query_goes_on_where_the_dead_schedd_stopped(user):
    user.submit(WAITING, f'+Padding = "{"x" * 2000}"', "queue 100")
    user.write("format", "SELECT NOHEADER\nProcId\nsize(Padding)\nSUMMARY STANDARD\n")
    for command in ("condor_q -limit 70 -af:j Padding", "condor_q -print-format format"):
        status, said, _ = cut(user, command, "More=true", nth=2)
        assert (status, said.splitlines()[3:]) == (0, user.out(command).splitlines()[3:])
    assert "Total for query: 100 jobs" in said


def test_answer_that_cannot_be_resumed_ends_in_an_error(user):
    job = user.submit(WAITING, f'+Padding = "{"x" * 40000}"', "queue 6")
    user.empty_the_queue()
    user.all_finish(job, 6)
    command = f"condor_history {job} -af Padding"
    assert cut(user, command, "Padding=", kills=False) == (0, user.out(command), "")
    status, _, errors = cut(user, command, "Padding=", nth=2, kills=False)
    assert status == 1 and "lost the schedd" in errors


def test_commands_wait_for_a_restarting_schedd_that_they_have_to_look_up(user):
    job = user.submit(WAITING, "queue")
    name = user.out("condor_status -schedd -af Name").strip()
    pool = (user.pool.dir / "log/.collector_address").read_text().split()[0]
    master = user.pool.master()
    master.kill(signal.SIGSTOP)
    try:
        user.pool.daemon("condor_schedd").kill()
        eventually(lambda: not user.out("condor_status -schedd -af Name"))
        for options in (f"-name {name} -pool '{pool}'", "-global"):
            assert "knows" not in user.refusal(f"condor_q {options}",
                                               env={"_CONDOR_TOOL_TIMEOUT": "1"})
        with user.start(f"condor_q -global {job} -af ClusterId") as query:
            master.kill(signal.SIGCONT)
            assert query.communicate(timeout=DEADLINE) == (f"{job}\n", "")
    finally:
        master.kill(signal.SIGCONT)
    eventually(lambda: user.out("condor_status -schedd -af Name"))
    assert user.out(f"condor_q -global {job} -af ClusterId") == f"{job}\n"


def test_commands_wait_through_a_restart_of_the_master(user):
    job = user.submit(WAITING, "queue")
    collector = user.pool.daemon("condor_collector")
    collector.kill(signal.SIGSTOP)  # which the master waits for, with the schedd's socket closed
    try:
        with user.start("condor_restart") as restart:
            eventually(lambda: user.pool.daemon("condor_schedd") is None)
            with user.start("condor_q -af ClusterId") as query:
                assert "gave up after 1 second" in user.refusal(
                    "condor_q", env={"_CONDOR_TOOL_TIMEOUT": "1"})
                collector.kill(signal.SIGCONT)
                assert query.communicate(timeout=DEADLINE) == (f"{job}\n", "")
            assert restart.wait(DEADLINE) == 0
    finally:
        collector.kill(signal.SIGCONT)
