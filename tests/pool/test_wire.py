"""Bad messages, silent peers, and callers who cannot prove who they are."""

import random
import socket
import struct
import time
from contextlib import ExitStack

import pytest

from tests.support.pool import Pool
from tests.support.programs import discard
from tests.support.user import OWNER, RUNNING, SLEEPER
from tests.support.waiting import DEADLINE, eventually
from tests.support.wire import Connection, Relay, frame, make_token, port_of, signing_key

DAEMONS = ["master", "collector", "negotiator", "schedd", "startd"]

MALFORMED = {
    "too long": struct.pack(">I", 1 << 30),
    "empty": frame(""),
    "no command": frame("Id=1\n\n"),
    "unfinished header": frame('Command="query-config"\nId=1'),
    "bad expression": frame('Command="query-config"\nId=(((\n\n'),
    "deep expression": frame("Command=" + "(" * 100000 + "1" + ")" * 100000 + "\n\n"),
    "nul": frame(b'Command="a\0b"\n\n'),
    "noise": frame(random.Random(1).randbytes(1000)),
}


def daemon_processes(user):
    family = user.pool.processes()
    return {process for process in family if process.parent == family[0].pid}


def test_malformed_message_closes_its_connection_and_harms_nothing_else(user):
    job = user.submit(SLEEPER, "queue")
    user.reaches(job, RUNNING)
    before = daemon_processes(user)
    for daemon in DAEMONS:
        with Connection(user.pool, daemon) as bystander:
            for kind, data in MALFORMED.items():
                with Connection(user.pool, daemon) as connection:
                    connection.socket.sendall(data)
                    assert connection.is_hung_up_on(), (daemon, kind)
            assert 'Value="16"' in bystander.call("query-config", 'Name="NUM_CPUS"\n')
    assert daemon_processes(user) == before
    assert user.queue(job)[0]["NumShadowStarts"] == 1


def test_malformed_ad_undoes_its_submit(user):
    with Connection(user.pool, "schedd") as schedd:
        schedd.call("submit-begin")
        schedd.call("submit-jobs", body="JobStatus=5\nJobUniverse=5\n\n\n")
        assert "malformed" in schedd.call("submit-jobs", "Commit=true\n", "A=)\n\n")
        assert schedd.is_hung_up_on()
    assert user.queue() == []


def test_submit_that_is_not_committed_queues_nothing(user):
    with Connection(user.pool, "schedd") as schedd:
        schedd.call("submit-begin")
        assert "Error" not in schedd.call("submit-jobs", body="JobStatus=5\nJobUniverse=5\n\n\n\n")
        assert user.queue() == []
    assert user.queue() == []


def test_unknown_request_is_refused_by_name_and_unknown_notice_passed_over(user):
    with Connection(user.pool, "schedd") as schedd:
        schedd.socket.sendall(frame('Command="news"\n\n'))
        assert "no command named" in schedd.call("levitate")
        assert "Error" not in schedd.call("query-jobs", "Colour=1\n")


def test_peer_that_needs_a_newer_protocol_is_hung_up_on(user):
    with socket.socket(socket.AF_UNIX) as newer:
        newer.settimeout(DEADLINE)
        newer.connect(str(user.pool.dir / "run" / "schedd.sock"))
        newer.sendall(frame('Command="hello"\nVersion=9\nOldestVersion=8\n\n'))
        while newer.recv(4096):
            pass
    assert "needs protocol version 8" in user.pool.log("SchedLog")


def test_port_hangs_up_on_anything_but_tls(user):
    for data in (b"GET / HTTP/1.0\r\n\r\n", b"\x16\x03\x01\xff\xff", b"\x16\x03\x01\x00\x04abcd"):
        with socket.create_connection(("127.0.0.1", port_of(user.pool)), DEADLINE) as stranger:
            stranger.sendall(data)
            with pytest.raises((ConnectionResetError, IndexError)):
                stranger.recv(100)[0]
    user.finishes(user.submit("executable = /bin/true", "queue"))


def test_silent_and_deaf_clients_hold_nobody_up(user):
    user.submit(SLEEPER, "hold = true", "queue 5000")
    with ExitStack() as stack:
        for _ in range(50):
            stack.enter_context(Connection(user.pool, "schedd")).socket.sendall(b"\0\0")
            stack.enter_context(socket.create_connection(("127.0.0.1", port_of(user.pool))))
        deaf = stack.enter_context(Connection(user.pool, "schedd"))
        deaf.socket.sendall(frame('Command="query-jobs"\nId=1\n\n') * 100)
        assert user.finishes(user.submit("executable = /bin/true", "queue"))["ExitCode"] == 0


@pytest.fixture
def remote(user):
    """remote(token, command) runs a command over TLS, holding that token and not the key."""
    def run(token, command="condor_status -af Name", port=None):
        user.write("tokens/mine", token + "\n")
        return user.run(f"{command} -pool localhost:{port or port_of(user.pool)}", env={
            "_CONDOR_SEC_TOKEN_DIRECTORY": str(user.dir / "tokens"),
            "_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE": "/nonexistent",
            "_CONDOR_RUN": "/nonexistent"})

    return run


@pytest.fixture
def claims(user):
    domain = user.out("condor_config_val TRUST_DOMAIN").strip()
    return {"iss": domain, "sub": f"{OWNER}@{domain}"}


def test_only_a_sound_token_of_this_pool_is_let_in(user, remote, claims):
    key = signing_key(user.pool)
    assert remote(make_token(key, **claims)).stdout.startswith("slot1@")
    _, payload, _ = make_token(key, **claims, scope="condor:/READ").split(".")
    header, _, signature = make_token(key, **claims, exp=int(time.time()) + 99).split(".")
    for token, cause in [
        ("", "no token"),
        (make_token(b"another key", **claims), "authentication failed"),
        (f"{header}.{payload}.{signature}", "authentication failed"),
        (make_token(key, "none", **claims), "no token"),
        (make_token(key, **claims, exp=int(time.time()) - 1), "the token has expired"),
        (make_token(key, **claims | {"iss": "elsewhere"}), "authentication failed"),
        (make_token(key, **claims | {"sub": "someone@else"}), "personal pool"),
        (make_token(key, **claims, scope="kuntur:/CLAIM"), "permission denied"),
    ]:
        done = remote(token)
        assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr, done.stderr
    eventually(lambda: all(cause in user.pool.log("CollectorLog")
                           for cause in ("has expired", "from the pool elsewhere")))


def test_token_grants_no_more_than_its_scope_and_its_host(user, remote, claims):
    key = signing_key(user.pool)
    user.write("mine.ad", 'MyType = "Machine"\nName = "slot1@node7"\n')
    user.write("theirs.ad", 'MyType = "Machine"\nName = "slot1@node8"\n')
    reader = make_token(key, **claims, scope="condor:/READ")
    node = make_token(key, **claims, scope="condor:/ADVERTISE_STARTD", daemon="startd",
                      host="node7")
    assert "permission denied" in remote(reader, "condor_advertise UPDATE_STARTD_AD mine.ad").stderr
    assert "permission denied" in remote(node, "condor_advertise UPDATE_STARTD_AD theirs.ad").stderr
    assert "permission denied" in remote(node).stderr
    assert remote(node, "condor_advertise UPDATE_STARTD_AD mine.ad").returncode == 0
    assert [ad["Name"] for ad in user.slots('regexp("node", Name)')] == ["slot1@node7"]


def test_traffic_is_encrypted_and_tampering_ends_it(user, remote, claims):
    token = make_token(signing_key(user.pool), **claims)
    user.write("secret.ad", 'MyType = "Generic"\nName = "confidential"\n')
    advertise = "condor_advertise UPDATE_AD_GENERIC secret.ad"
    count = "condor_status -any -constraint 'Name == \"confidential\"' -af Name"

    def flip_last_byte(number, data):
        return data[:-1] + bytes([data[-1] ^ 1]) if number > 0 and len(data) > 100 else data

    with Relay(port_of(user.pool), flip_last_byte) as relay:
        assert remote(token, advertise, relay.port).returncode == 1
    assert user.out(count) == ""
    with Relay(port_of(user.pool), lambda _, data: data) as relay:
        assert remote(token, advertise, relay.port).returncode == 0
    assert user.out(count) == "confidential\n"
    assert b"confidential" not in relay.seen and token.split(".")[2].encode() not in relay.seen


@pytest.mark.parametrize("groups", ["P-384", "P-521:X25519", "P-256:X25519", "P-384:P-256"])
def test_key_exchange_is_one_that_the_system_allows(user, groups):
    numbers = {"P-256": 23, "P-384": 24, "P-521": 25, "X25519": 29}
    policy = user.write("openssl.cnf", "openssl_conf = a\n[a]\nssl_conf = b\n[b]\n"
                                       f"system_default = c\n[c]\nGroups = {groups}\n")
    with socket.create_server(("127.0.0.1", 0)) as manager:
        manager.settimeout(DEADLINE)
        node = Pool(f"""
            DAEMON_LIST = MASTER
            COLLECTOR_HOST = 127.0.0.1:{manager.getsockname()[1]}
            SEC_TOKEN_POOL_SIGNING_KEY_FILE = {user.pool.dir}/passwords.d/POOL
        """)
        try:
            node.admin.out(f"condor_master -pidfile {node.dir}/master.pid",
                           env={"OPENSSL_CONF": str(policy)})
            with manager.accept()[0] as connection:
                hello = connection.recv(65536)
        finally:
            node.stop()
            discard(node.root)
    offered = [numbers[name] for name in reversed(groups.split(":"))]
    size = 2 * len(offered)
    assert struct.pack(f">3H{len(offered)}H", 10, size + 2, size, *offered) in hello
