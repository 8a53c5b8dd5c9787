"""Whoever overloads a daemon, or has a file system that hangs, is the only one to wait."""

import os
import resource
import socket
import struct
from contextlib import ExitStack, contextmanager, suppress

import pytest

from tests.support.disks import hung_disk
from tests.support.user import HELD, RUNNING, SLEEPER, Ev
from tests.support.waiting import DEADLINE, eventually
from tests.support.wire import Connection, frame, port_of

POOL_CONFIG = "MASTER_BACKOFF_CEILING = 1\n"
CLIENTS = 2000
QUICKLY = {"_CONDOR_TOOL_TIMEOUT": "1"}


@pytest.fixture
def stack():
    """For many connections."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 3 * CLIENTS:
        pytest.skip(f"a process may have only {most} descriptors here")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as connections:
        yield connections


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.pid}/fd"))


@contextmanager
def descriptor_limit(user, daemon, count):
    def set_to(soft):
        user.pool.admin.out(["setpriv", f"--reuid={ids[0]}", f"--regid={ids[1]}", "--clear-groups",
                             "prlimit", f"--pid={daemon.pid}", f"--nofile={soft}:"])

    ids = daemon.status("Uid")[0], daemon.status("Gid")[0]
    set_to(count)
    try:
        yield
    finally:
        set_to(resource.getrlimit(resource.RLIMIT_NOFILE)[1])


def is_served(user):
    return user.finishes(user.submit("executable = /bin/true", "queue"))["ExitCode"] == 0


def test_two_thousand_clients_at_once_are_all_answered(alice, stack):
    schedd = alice.pool.daemon("condor_schedd")
    before = descriptors(schedd)
    clients = [stack.enter_context(Connection(alice.pool, "schedd", alice.account))
               for _ in range(CLIENTS)]
    for client in clients:
        client.send("submit-begin")
        client.send("submit-jobs", "Commit=true\n", "JobStatus=5\nJobUniverse=5\n\n\n")
    assert not any("Error" in client.receive() + client.receive() for client in clients)
    assert len(set(alice.out("condor_q -af ClusterId").split())) == CLIENTS
    stack.close()
    eventually(lambda: descriptors(schedd) <= before)


def test_one_users_slow_queries_take_turns_with_anothers_commands(alice, bob, stack):
    """Were each connection to get a slice in turn, all would be answered before bob's job ends."""
    alice.submit(SLEEPER, "hold = true", "queue 32")
    slow = f'Constraint=size(split(strcat(ProcId, "{" x" * 5000}"))) < 0\n'
    clients = [stack.enter_context(Connection(alice.pool, "schedd", alice.account))
               for _ in range(CLIENTS)]
    with Connection(alice.pool, "schedd", bob.account) as other:
        for client in clients:
            client.send("query-jobs", slow)
        for _ in range(20):
            assert "Error" not in other.call("query-jobs", 'Summary="totals"\n')
    silent = 0
    for client in clients:
        client.socket.setblocking(False)
        try:
            client.socket.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            silent += 1
    assert silent > 0
    alice.pool.daemon("condor_schedd").kill()  # rather than wait for all that


def test_client_that_never_reads_costs_one_slice_of_memory(alice, bob, stack):
    alice.submit(SLEEPER, "hold = true", f'+Padding = "{"x" * 100000}"', "queue 2000")
    schedd = alice.pool.daemon("condor_schedd")
    before_kib = int(schedd.status("VmRSS")[0])
    for _ in range(20):
        deaf = stack.enter_context(Connection(alice.pool, "schedd", alice.account))
        deaf.socket.sendall(frame('Command="query-jobs"\nId=1\n\n') * 100)
    assert is_served(bob)
    assert int(schedd.status("VmRSS")[0]) - before_kib < 150_000  # one answer has 200 MB


def test_user_who_takes_every_connection_keeps_only_themselves_waiting(alice, bob, stack):
    held = alice.submit(SLEEPER, "hold = true", "queue")
    with descriptor_limit(alice, alice.pool.daemon("condor_schedd"), 200):
        for _ in range(300):
            with suppress(BrokenPipeError):
                stack.enter_context(Connection(alice.pool, "schedd", alice.account))
        done = alice.run("condor_q", env=QUICKLY)
        assert (done.returncode, done.stdout) == (1, "")
        assert "is busy: it has room for 100 connections" in done.stderr
        assert is_served(bob)
        with alice.start(f"condor_prio +1 {held}") as waiting:
            stack.close()
            assert waiting.wait(DEADLINE) == 0
    assert alice.out("condor_q -af JobPrio") == "1\n"
    assert alice.pool.log("SchedLog").count("turns connections away") == 1


def test_silent_strangers_on_the_port_make_room_for_a_job(bob, stack):
    with descriptor_limit(bob, bob.pool.daemon("condor_router"), 100):
        strangers = [stack.enter_context(socket.create_connection(("127.0.0.1", port_of(bob.pool))))
                     for _ in range(200)]
        assert is_served(bob)
        strangers[0].setblocking(False)
        assert strangers[0].recv(1) == b""
        with pytest.raises(BlockingIOError):
            strangers[-1].recv(1, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("name", ["condor_schedd", "condor_startd"])
def test_daemon_with_no_descriptor_left_loses_nothing(alice, name):
    job = alice.submit(SLEEPER, "queue")
    alice.logs(job, Ev.EXECUTE)
    later = alice.submit("executable = /bin/true", "hold = true", "queue 3")
    daemon = alice.pool.daemon(name)
    with Connection(alice.pool, "schedd", alice.account) as early:
        with descriptor_limit(alice, daemon, 3):
            assert "Done=3" in early.call("release-jobs", f'Jobs="{later}"\n')
            done = alice.run("condor_q" if name == "condor_schedd" else "condor_who", env=QUICKLY)
            assert done.returncode == 1 and "did not answer" in done.stderr
    assert [ad["ExitCode"] for ad in alice.all_finish(later, 3)] == [0, 0, 0]
    assert alice.queue(job)[0]["NumShadowStarts"] == 1
    assert daemon.is_alive()


def test_user_cannot_fill_a_daemons_memory_with_unfinished_messages(alice, bob, stack):
    most_of_one = struct.pack(">I", 32 << 20) + bytes(31 << 20)
    with pytest.raises(ConnectionError):
        for _ in range(10):
            stack.enter_context(Connection(alice.pool, "schedd", alice.account)).socket.sendall(
                most_of_one)
    assert is_served(bob)


@pytest.mark.skipif(not os.access("/dev/fuse", os.W_OK), reason="there is no FUSE here")
def test_hung_file_system_holds_up_only_its_user(alice, bob):
    folder = alice.mkdir("nfs")
    alice.script("nfs/job.sh", "echo hello")
    kinds = ["should_transfer_files = yes", "should_transfer_files = no", "universe = local"]
    jobs = [alice.submit("hold = true\ninitialdir = nfs\nexecutable = nfs/job.sh\noutput = out",
                         kind, "queue") for kind in kinds]
    with hung_disk(folder):
        alice.out("condor_release -all")
        eventually(lambda: alice.statuses() == [RUNNING] * 3)
        assert is_served(bob)
        alice.write("job.sub", f"{SLEEPER}log = job.log\nhold = true\nqueue")
        done = alice.run("condor_submit job.sub", env={"_CONDOR_TOOL_TIMEOUT": "3"})
        assert "1 job(s) submitted" in done.stdout and "log may not say so" in done.stderr
        alice.pool.daemon("condor_schedd").kill()
        assert is_served(bob)
        assert [ad["JobStatus"] for ad in alice.queue() if ad["ClusterId"] > jobs[-1]] == [HELD]
        alice.out(f"condor_rm {jobs[0]}")
        alice.out(f"condor_rm -forcex {jobs[0]}")
        alice.finishes(jobs[0])
    alice.run("condor_release -all")
    eventually(lambda: alice.life() == [Ev.SUBMIT, Ev.RELEASED, Ev.EXECUTE])
