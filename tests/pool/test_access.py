"""Every command of every daemon, from every kind of caller, against what the protocol says."""

import re

import pytest

from tests.support.programs import CHECKOUT
from tests.support.user import HELD, SLEEPER
from tests.support.wire import Connection, TlsConnection, make_token, signing_key

POOL_CONFIG = "UID_DOMAIN = example.org\nDENY_READ = eve@*\nDENY_WRITE = eve@*"

STARTD, SCHEDD, MASTER = (f"ADVERTISE_{name}" for name in ("STARTD", "SCHEDD", "MASTER"))
ADVERTISERS = {STARTD, SCHEDD, MASTER, "DAEMON", "NEGOTIATOR"}
USER = {"READ", "WRITE"}
EVERYTHING = USER | ADVERTISERS | {"ADMINISTRATOR"}

# Each daemon's notices, which the protocol gives no level.
NOTICES = {
    "collector": {"watch-ads": {"DAEMON", "NEGOTIATOR"}, "take-matches": {"NEGOTIATOR"},
                  "preempt-claim": {"NEGOTIATOR"}, "matches-taken": {STARTD},
                  "machine-fails": {SCHEDD}, "reply": ADVERTISERS},
    "negotiator": dict.fromkeys(
        ["schedd-here", "reschedule", "demand", "claims", "all-reported"], {SCHEDD}),
    "schedd": dict.fromkeys(["startd-here", "offer-claim", "claim-ended"], {STARTD}),
}

# What is let through finds nothing to act on.
HARMLESS = 'Daemon="none"\nHaste="none"\nSlot="none"\nType="none"\nJobs="999"\n'

# A token's claims, or a local account, and the levels that it has.
CALLERS = {
    "root": ("root", EVERYTHING),
    "local user": ("bob", USER),
    "administrator's token": ({"sub": "root@example.org"}, EVERYTHING),
    "administrator's read token": ({"sub": "root@example.org", "scope": "condor:/READ"}, {"READ"}),
    "user's token": ({"sub": "bob@example.org"}, USER),
    "user's token of a wide scope": ({"sub": "bob@example.org", "scope": "condor:/DAEMON"}, USER),
    "root of another domain": ({"sub": "root@elsewhere"}, USER),
    "denied user": ({"sub": "eve@example.org"}, set()),
    "expired token": ({"sub": "root@example.org", "exp": 1}, set()),
    "claim's token": ({"sub": "root@example.org", "scope": "kuntur:/CLAIM"}, set()),
    "joining host": ({"sub": "root@example.org", "scope": "kuntur:/JOIN"}, {"JOIN"}),
    "execute host": ({"sub": "condor@node1", "daemon": "execute", "host": "node1",
                      "scope": f"condor:/{STARTD} condor:/{MASTER}"}, {STARTD, MASTER}),
}


def documented(title):
    page = (CHECKOUT / "docs" / "protocol.md").read_text()
    section = re.search(rf"^## To {title}\n(.*?)^##", page, re.S | re.M)[1]
    special = {"ADVERTISE": ADVERTISERS, "none": None}
    return {name: special.get(level, {level})
            for names, level in re.findall(r"^\| (`.*?) \| (\w+)", section, re.M)
            for name in re.findall("`(.*?)`", names)}


def served(daemon):
    """The commands in its tables, but for those of a partner."""
    folder = "router" if daemon == "master" else daemon
    source = "".join((CHECKOUT / path).read_text()
                     for path in (f"daemons/{folder}/main.c", "lib/daemon/daemon.c"))
    return set(re.findall(r'\.name = "([\w-]+)",\s+\.access = (?!ACCESS_PARTNER)', source))


def connect(pool, daemon, proof):
    if isinstance(proof, str):
        return Connection(pool, daemon, pool.site.bob if proof == "bob" else None)
    return TlsConnection(pool, daemon, make_token(signing_key(pool), iss="example.org", **proof))


@pytest.mark.parametrize("daemon", ["master", "collector", "negotiator", "schedd", "startd"])
def test_each_caller_is_let_through_to_the_commands_of_its_levels_alone(system_pool, daemon):
    needs = documented("any daemon") | documented(f"the {daemon}") | NOTICES.get(daemon, {})
    assert set(needs) == served(daemon)
    for caller, (proof, levels) in CALLERS.items():
        waiting = list(needs)
        while waiting:
            # A command that lacks its body ends the connection.
            with connect(system_pool, daemon, proof) as connection:
                while waiting and (answer := connection.ask(waiting[-1], HARMLESS)) is not None:
                    command = waiting.pop()
                    is_allowed = needs[command] is None or bool(needs[command] & levels)
                    assert (f" access for {command}: " not in answer) == is_allowed, (
                        caller, command, answer)


def test_caller_with_no_key_is_not_heard_at_all(system_pool):
    token = make_token(b"a guess", iss="example.org", sub="root@example.org")
    for daemon in ("master", "collector", "negotiator", "schedd", "startd"):
        with pytest.raises(ConnectionRefusedError):
            TlsConnection(system_pool, daemon, token)


def test_jobs_answer_only_to_their_owner_and_to_super_users(system_pool, alice):
    job = alice.submit(SLEEPER, "hold = true", "queue")
    commands = [f"{verb}-jobs" for verb in
                ("remove", "hold", "release", "vacate", "suspend", "continue")] + ["shift-priority"]
    for proof in ("bob", {"sub": "bob@example.org"}, {"sub": "alice@elsewhere"},
                  {"sub": "root@elsewhere"}, {"sub": "condor@elsewhere"}):
        with connect(system_pool, "schedd", proof) as schedd:
            for selection in (f'Jobs="{job}.0"', 'Jobs="alice"', "Constraint=true", "All=true"):
                header = f"{selection}\nBy=1\n"
                answers = [schedd.call(command, header) for command in commands]
                answers.append(schedd.call("edit-jobs", header, "JobPrio=1\n\n"))
                assert all("\nDone=0\n" in f"\n{answer}" for answer in answers), answers
            for command in ("tail-job", "visit-job"):
                assert "only its owner" in schedd.call(command, f"ClusterId={job}\nProcId=0\n")
    assert alice.rows("condor_q -af JobStatus JobPrio") == [[str(HELD), "0"]]
    for proof in ({"sub": "alice@example.org"}, {"sub": "root@example.org"}):
        with connect(system_pool, "schedd", proof) as schedd:
            assert "\nDone=1\n" in "\n" + schedd.call("shift-priority", f'Jobs="{job}"\nBy=1\n')
            assert ("only its owner" in schedd.call("visit-job", f"ClusterId={job}\nProcId=0\n")
                    ) == proof["sub"].startswith("root")


@pytest.fixture
def reconfigure(system_pool):
    def apply(text):
        system_pool.admin.write("config.d/20.conf", text)
        system_pool.admin.out("condor_reconfig")

    yield apply
    apply("")


def test_new_lists_apply_to_connections_that_stand(system_pool, reconfigure):
    with (connect(system_pool, "schedd", "bob") as local,
          connect(system_pool, "schedd", {"sub": "bob@example.org"}) as remote,
          connect(system_pool, "collector", CALLERS["execute host"][0]) as host,
          connect(system_pool, "schedd", {"sub": "eve@example.org"}) as pardoned):
        assert "Error" not in host.call("put-ads", body='MyType="Machine"\nName="slot1@node1"\n\n')
        for peer in (local, remote):
            assert "Error" not in peer.call("query-jobs")
        assert "DENY_READ" in pardoned.call("query-jobs")
        reconfigure("DENY_READ =\nDENY_WRITE = bob@*\nDENY_DAEMON = condor@node1")
        for peer, level in ((local, "WRITE"), (remote, "WRITE"), (host, STARTD)):
            assert f"has lost {level} access: DENY_" in peer.receive() and peer.receive() is None
        assert "Error" not in pardoned.call("query-jobs")
    assert "node1" not in system_pool.admin.out("condor_status -af Name")


def test_empty_list_admits_nobody_and_no_list_locks_root_out(system_pool, bob, reconfigure):
    reconfigure("ALLOW_WRITE = $(MISSPELT)\nALLOW_ADMINISTRATOR = alice@*")
    assert "ALLOW_WRITE does not name" in bob.run("condor_ping WRITE").stdout
    with connect(system_pool, "master", {"sub": "root@example.org"}) as remote_root:
        assert "ALLOW_ADMINISTRATOR does not name" in remote_root.call("reconfig")
    reconfigure("")
    bob.out("condor_ping WRITE")


def test_method_that_is_turned_off_lets_nobody_in(own_pool):
    user = own_pool("SEC_WRITE_AUTHENTICATION_METHODS = FS")
    with TlsConnection(user.pool, "schedd", user.out("condor_token_fetch").strip()) as schedd:
        assert "Error" not in schedd.call("query-jobs")
        assert "SEC_WRITE_AUTHENTICATION_METHODS" in schedd.call("submit-begin")
