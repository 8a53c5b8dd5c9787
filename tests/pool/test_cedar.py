"""The front door for HTCondor's programs: who is let in, and what bad callers get."""

import contextlib
import os
import random
import re
import socket

import pytest

from tests.pool.test_access import CALLERS, POOL_CONFIG
from tests.support.accounts import CALLER
from tests.support.cedar import (ACT, FS, MANAGE, QUERY_JOBS, QUERY_SLOTS, TOKEN, Caller, encode,
                                 packet, string_in)
from tests.support.programs import CHECKOUT
from tests.support.user import HELD, SLEEPER
from tests.support.waiting import eventually
from tests.support.wire import make_token, port_of, signing_key

__all__ = ["POOL_CONFIG"]

NEW_CLUSTER, NEW_PROC, SET, COMMIT, SET_QUIETLY = 10002, 10003, 10006, 10007, 10027
HELD_JOB = {"JobStatus": "5", "JobUniverse": "5", "Cmd": '"/bin/true"'}


def token(pool, **claims):
    return make_token(signing_key(pool), iss="example.org", **claims)


def proof_of(pool, claims):
    return token(pool, **claims) if isinstance(claims, dict) else {
        "root": CALLER, "bob": pool.site.bob}[claims]


def verdict(pool, daemon, command, proof):
    with Caller(pool, daemon) as caller:
        return caller.enter(command, proof)


@contextlib.contextmanager
def entered(pool, command, proof):
    with Caller(pool) as caller:
        assert caller.enter(command, proof) == "AUTHORIZED"
        yield caller


def stage_job(caller, attributes):
    cluster = caller.number(NEW_CLUSTER)
    assert caller.number(NEW_PROC, cluster) == 0
    for name, value in attributes.items():
        caller.send(SET_QUIETLY, cluster, 0, value, name, b"\x02")
    return cluster


def interpreters(pool):
    return [process for process in pool.processes() if process.name() == "condor_cedar"]


def documented():
    page = (CHECKOUT / "docs" / "clients.md").read_text()
    return {int(number): (daemon, level)
            for daemon, numbers, level in re.findall(r"^\| (\w+) \| ([\d, ]+) \| (\w+)", page, re.M)
            for number in numbers.split(",")}


def test_each_caller_is_let_through_to_the_commands_of_its_levels_alone(system_pool):
    source = (CHECKOUT / "daemons" / "cedar" / "commands.c").read_text()
    assert set(documented()) == set(map(int, re.findall(r'\{ (\d+), "\w+", (?!NOT_)', source)))
    for name, (claims, levels) in CALLERS.items():
        proof = proof_of(system_pool, claims)
        for command, (daemon, level) in documented().items():
            said = verdict(system_pool, daemon, command, proof)
            assert said == "AUTHORIZED" if level in levels else f" needs {level} " in said, (
                name, command, said)
    eventually(lambda: not interpreters(system_pool))


def test_command_that_is_not_served_is_refused_and_logged_by_name(system_pool):
    for daemon, command, name, log in (("schedd", 479, "STORE_CRED", "SchedLog"),
                                       ("schedd", QUERY_SLOTS, "QUERY_STARTD_ADS", "SchedLog"),
                                       ("collector", 0, "UPDATE_STARTD_AD", "CollectorLog"),
                                       ("master", 454, "DAEMONS_OFF", "CollectorLog"),
                                       ("schedd", 77777, "number 77777", "SchedLog")):
        refusal = f"{daemon} does not serve HTCondor's command {name};"
        assert refusal in verdict(system_pool, daemon, command, CALLER)
        eventually(lambda: refusal in system_pool.log(log))
    with entered(system_pool, MANAGE, system_pool.site.bob) as caller:
        assert caller.number(10012, 1, 0, "JobPrio") == -1
        assert "call DeleteAttribute" in string_in(caller.ask(COMMIT), "ErrorReason")
    with Caller(system_pool) as caller:
        assert caller.ask(QUERY_JOBS, {"Requirements": "true"}) == b""
    eventually(lambda: "QUERY_JOB_ADS: it does not offer to auth" in system_pool.log("SchedLog"))


def test_token_has_to_be_held_and_to_count(system_pool):
    good = token(system_pool, sub="bob@example.org", jti="soon-revoked")
    guessed = make_token(b"a guess", iss="example.org", sub="root@example.org")
    with Caller(system_pool) as caller:
        assert not caller.introduce(QUERY_JOBS, guessed)
    with Caller(system_pool) as caller:
        caller.open(QUERY_JOBS)
        caller.show_token(make_token(signing_key(system_pool), iss="elsewhere", sub="root"))
        assert caller.number(TOKEN) == 0 and caller.receive() == b""
    assert "has expired" in verdict(system_pool, "schedd", QUERY_JOBS,
                                    token(system_pool, sub="bob@example.org", exp=1))
    with entered(system_pool, MANAGE, good) as standing:
        stage_job(standing, HELD_JOB)
        system_pool.admin.out("condor_token_revoke -id soon-revoked")
        assert standing.receive() == b""
    for daemon, command in (("collector", QUERY_SLOTS), ("schedd", QUERY_JOBS)):
        assert "has been revoked" in verdict(system_pool, daemon, command, good)
    assert system_pool.admin.rows("condor_q -af ClusterId") == []


@pytest.mark.parametrize("make", [
    lambda path: None, lambda path: os.mkdir(path, 0o755), lambda path: os.symlink("/root", path),
    lambda path: os.mknod(path, 0o700)], ids=["nothing", "open folder", "link", "file"])
def test_only_a_new_private_folder_proves_a_user(system_pool, make):
    with Caller(system_pool) as caller:
        caller.open(QUERY_JOBS)
        path = caller.ask_for_folder()
        make(path)
        result = caller.number(0)
        if os.path.lexists(path):
            (os.rmdir if os.path.isdir(path) and not os.path.islink(path) else os.unlink)(path)
        assert result == -1
        assert caller.number(FS | 2) == 0 and caller.receive() == b""


def test_jobs_answer_only_to_their_owner(system_pool, alice):
    job = alice.submit(SLEEPER, "hold = true", "queue")
    for proof in (system_pool.site.bob, token(system_pool, sub="alice@elsewhere")):
        for selection in ({"ActionIds": f'"{job}.0"'}, {"ActionConstraint": "true"}):
            with entered(system_pool, ACT, proof) as caller:
                assert b"ActionResult = 0" in caller.ask({"JobAction": "3"} | selection)
        with entered(system_pool, MANAGE, proof) as caller:
            assert caller.number(10021, "true", "1", "JobPrio") == -1
            assert caller.number(SET, job, 0, "1", "JobPrio") == -1
            assert "another user's" in string_in(caller.ask(COMMIT), "ErrorReason")
    assert alice.rows("condor_q -af JobStatus JobPrio") == [[str(HELD), "0"]]


def test_spooled_files_come_only_from_the_owner_and_stay_in_the_spool(system_pool, alice):
    waiting = HELD_JOB | {"HoldReasonCode": "16", "Iwd": '"/"', "TransferInput": '"data"'}
    with entered(system_pool, MANAGE, alice.account) as caller:
        cluster = stage_job(caller, waiting)
        assert caller.number(COMMIT) == 0

    def upload(account, name):
        with entered(system_pool, 488, account) as caller:
            for message in (["version", 1], [cluster, 0], [0, {}], [1], [name], [300],
                            [{"Result": "2"}], [0o600], [1, 1], [b"x"], [0], [{"Result": "0"}]):
                caller.send(*message)
            return string_in(b"".join(iter(caller.receive, b"")), "HoldReason")

    assert "is not submitting" in upload(system_pool.site.bob, "data")
    assert "not among the job's inputs" in upload(alice.account, "../escaped")
    assert "data/../../../escaped" in upload(alice.account, "data/../../../escaped")
    assert not list(system_pool.root.rglob("escaped")) and alice.statuses() == [HELD]
    with entered(system_pool, 489, system_pool.site.bob) as caller:
        assert caller.number("version", "true") == 0


def test_nothing_of_a_submit_is_queued_until_its_commit_and_then_it_lasts(system_pool, alice):
    with entered(system_pool, MANAGE, alice.account) as caller:
        first = stage_job(caller, HELD_JOB)
        assert caller.number(NEW_CLUSTER) > 0
    with entered(system_pool, MANAGE, alice.account) as caller:
        stage_job(caller, HELD_JOB | {"Broken": "1 +"})
        assert "Broken: " in string_in(caller.ask(COMMIT), "ErrorReason")
    with entered(system_pool, MANAGE, alice.account) as caller:
        cluster = stage_job(caller, HELD_JOB)
        assert alice.statuses() == []
        assert caller.number(COMMIT) == 0
        system_pool.daemon("condor_schedd").kill()
    # Earlier tests' jobs that had just ended may be listed again for a moment.
    assert alice.rows(f"condor_q -constraint 'ClusterId >= {first}' -af ClusterId Owner") == [
        [str(cluster), "alice"]]


def test_digest_reaches_neither_the_daemons_files_nor_its_environment(system_pool, alice):
    first_job = HELD_JOB | {"HoldReasonCode": "15", "Iwd": '"/"', "Seen": '"0"'}

    def submit(digest):
        with entered(system_pool, MANAGE, alice.account) as caller:
            cluster = caller.number(NEW_CLUSTER)
            assert caller.number(10037, cluster, 5, "", digest) == 0
            for name, value in first_job.items():
                assert caller.number(SET, cluster, -1, value, name) == 0
            return string_in(caller.ask(COMMIT), "ErrorReason")

    key = system_pool.dir / "passwords.d" / "POOL"
    for lines in (f"include : {key}", "include command : /bin/true", f"queue x from {key}"):
        assert "the digest, line 1" in submit(f"{lines}\nQueue 2\n")
    assert submit('MY.Seen = "$(Process)$ENV(CONDOR_CONFIG:)"\nQueue 2\n') == ""
    assert alice.rows("condor_q -af Seen") == [["0"], ["1"]]
    assert submit(f"initialdir = {key.parent}/missing\nQueue 1\n") == ""


@pytest.mark.parametrize("cheat", ["change", "repeat"])
def test_packet_that_is_changed_or_repeated_ends_the_connection(system_pool, bob, cheat):
    with entered(system_pool, MANAGE, bob.account) as caller:
        cluster = stage_job(caller, HELD_JOB)
        sealed = caller.wrap(encode(SET_QUIETLY, cluster, 0, "1", "A", b"\x02", sealed=True))
        caller.socket.sendall(sealed * 2 if cheat == "repeat"
                              else sealed[:9] + bytes([sealed[9] ^ 1]) + sealed[10:])
        assert caller.ask(COMMIT) == b""
    assert bob.statuses() == []


def test_rubbish_harms_no_daemon(system_pool):
    daemons = [system_pool.daemon(f"condor_{name}") for name in ("router", "collector", "schedd")]
    dice = random.Random(1)
    for _ in range(50):
        with Caller(system_pool, dice.choice(["collector", "schedd", "startd", "none"])) as caller:
            if dice.random() < 0.5:
                caller.open(MANAGE)
            caller.send(dice.choice([60010, FS, TOKEN]), dice.randbytes(dice.randrange(99)))
            caller.send(dice.randbytes(300))
    with Caller(system_pool) as caller:
        caller.open(QUERY_JOBS, ECDHPublicKey=f'"BA{"A" * 85}="')
        caller.show_token(token(system_pool, sub="bob@example.org"))
        assert not caller.seal()
    assert verdict(system_pool, "schedd", QUERY_JOBS, CALLER) == "AUTHORIZED"
    assert all(daemon.is_alive() for daemon in daemons)


def test_user_with_many_commands_keeps_only_themselves_waiting(system_pool, site):
    page = (CHECKOUT / "docs" / "limits.md").read_text()
    limit = int(re.search(r"HTCondor's commands under way for a user \| (\d+)", page)[1])
    eventually(lambda: not interpreters(system_pool))
    with contextlib.ExitStack() as stack:
        served = [stack.enter_context(entered(system_pool, MANAGE, site.bob)) for _ in range(limit)]
        late = stack.enter_context(Caller(system_pool))
        assert late.introduce(MANAGE, site.bob)
        with entered(system_pool, MANAGE, site.alice):
            assert len(interpreters(system_pool)) == limit + 1
        served[0].send(10028)
        assert string_in(late.receive(), "ReturnCode") == "AUTHORIZED"


def test_personal_pool_is_closed_to_others_and_a_knob_closes_it_to_all(site, own_pool):
    user = own_pool("ALLOW_READ = *\nALLOW_WRITE = *\nUID_DOMAIN = example.org")
    pool = user.pool

    def reconfigure(text):
        pool.admin.write("config.d/20.conf", text)
        user.out("condor_reconfig")

    for proof in (CALLER, site.bob, token(pool, sub="bob@example.org")):
        assert "the personal pool of" in verdict(pool, "schedd", QUERY_JOBS, proof)
    assert verdict(pool, "schedd", QUERY_JOBS, user.account) == "AUTHORIZED"
    reconfigure("SEC_DEFAULT_AUTHENTICATION_METHODS = FS")
    assert "leaves out their method" in verdict(pool, "schedd", QUERY_JOBS,
                                                token(pool, sub=f"{user.account.name}@example.org"))
    reconfigure("ENABLE_CEDAR = false")
    with socket.create_connection(("127.0.0.1", port_of(pool))) as raw:
        raw.sendall(packet(encode(60010, {"Command": "5"})))
        with contextlib.suppress(ConnectionResetError):
            assert raw.recv(1) == b""
    with Caller(pool) as caller:
        assert caller.open(QUERY_JOBS) == b""
    assert pool.log("MasterLog").count("ENABLE_CEDAR is false") == 1
    user.out("condor_q")
