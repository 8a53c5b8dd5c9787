"""Making, fetching, revoking and outgrowing tokens, and joining with one."""

import json
import os
import re
import shutil
import time

import pytest

from tests.support.pool import Pool, SystemPool
from tests.support.programs import discard
from tests.support.user import RUNNING, SLEEPER, User
from tests.support.waiting import eventually
from tests.support.wire import TlsConnection, make_token, port_of, signing_key

POOL_CONFIG = """
    UID_DOMAIN = example.org
    SEC_ISSUED_TOKEN_EXPIRATION = 5000
    SEC_TOKEN_REVOCATION_EXPR = sub == "eve@example.org"
    DENY_WRITE = mallory@*
"""


def afar(user, token, command):
    """Runs a command as on another host, holding only that token."""
    user.write("afar/mine", token)
    return user.run(f"{command} -pool localhost:{port_of(user.pool)}", env={
        "_CONDOR_SEC_TOKEN_DIRECTORY": str(user.dir / "afar"), "_CONDOR_RUN": "/nonexistent",
        "_CONDOR_SEC_PASSWORD_DIRECTORY": "/nonexistent"})


def verdict(user, token, level="READ"):
    done = afar(user, token, f"condor_ping -type collector {level}")
    assert (done.returncode == 0) == ("succeeded" in done.stdout)
    return done.stdout + done.stderr


def claims_of(user, token):
    user.write("shown/token", token)
    return json.loads(re.search("Payload: (.*) File", user.out("condor_token_list -dir shown"))[1])


def test_ping_says_who_i_am_and_why_i_lack_a_level(system_pool, alice):
    assert alice.out("condor_ping write") == (
        "WRITE command using (FS) succeeded as alice@example.org\n")
    done = alice.run("condor_ping -type master -table READ ADMINISTRATOR")
    assert done.returncode == 1 and re.search(
        r"READ +FS .* ALLOW alice@.*\n *ADMINISTRATOR .* DENY alice@example.org: "
        "ALLOW_ADMINISTRATOR does not name them", done.stdout)
    assert "not an access level" in alice.refusal("condor_ping REED")
    create = system_pool.admin.out
    for options, cause in [("-identity alice -authz READ", "scope does not include it"),
                           ("-identity mallory", "DENY_WRITE names them"),
                           ("-identity eve", "revoked by SEC_TOKEN_REVOCATION_EXPR")]:
        assert cause in verdict(alice, create(f"condor_token_create {options}"), "WRITE")


def test_user_of_a_host_with_the_key_needs_no_token_for_another_host(system_pool, alice):
    alice.write(".condor/tokens.d/other", make_token(b"their key", iss="another pool", sub="a@b"))
    assert alice.out(f"condor_ping -type collector -pool localhost:{port_of(system_pool)} READ",
                     env={"_CONDOR_SEC_TOKEN_DIRECTORY": f"{alice.dir}/.condor/tokens.d"}) == (
        "READ command using (IDTOKENS) succeeded as alice@example.org\n")


def test_only_an_administrator_issues_for_another(alice):
    assert "Permission denied" in alice.refusal("condor_token_create -identity root")
    assert "permission denied" in alice.refusal("condor_token_revoke -identity bob@example.org")
    own = alice.out("condor_token_fetch -authz ADMINISTRATOR")
    assert "ALLOW_ADMINISTRATOR does not name" in verdict(alice, own, "ADMINISTRATOR")


def test_fetched_token_is_no_wider_and_no_longer_lived_than_the_one_shown(system_pool, alice):
    assert claims_of(alice, alice.out("condor_token_fetch"))["exp"] <= time.time() + 5000
    reader = alice.out("condor_token_fetch -authz READ -lifetime 900")
    assert "scope does not" in afar(alice, reader, "condor_token_fetch -authz WRITE").stderr
    child = afar(alice, reader, "condor_token_fetch -lifetime 4000").stdout
    assert claims_of(alice, child) | {"iat": 0} == claims_of(alice, reader) | {"iat": 0}
    system_pool.admin.out(f"condor_token_revoke -id {claims_of(alice, reader)['jti']}")
    assert "has been revoked" in verdict(alice, child)


def test_tokens_are_stored_privately_and_listed_without_their_secrets(alice):
    env = {"_CONDOR_SEC_TOKEN_DIRECTORY": f"{alice.dir}/kept"}
    for _ in range(2):
        assert alice.out("condor_token_fetch -token laptop", env=env) == ""
    first, second = alice.lines("kept/laptop")
    assert (alice.dir / "kept" / "laptop").stat().st_mode & 0o777 == 0o600
    listed = alice.out("condor_token_list", env=env)
    assert listed.count('"sub":"alice@example.org"') == 2 and first.split(".")[2] not in listed
    assert "plain name" in alice.refusal("condor_token_fetch -token ../up", env=env)
    alice.write("open")
    assert "chmod 600" in alice.refusal("condor_token_fetch -file open")
    assert "succeeded" in verdict(alice, f"\ufeff# mine\r\n\r\n {first} \r\n".encode())
    for end in ("\n", "\r\n", "\r"):
        alice.write("bad/cut", end.join(["# mine", first, second[:-9]]).encode())
        assert "bad/cut, line 3" in alice.refusal("condor_token_list -dir bad")
    alice.write("bad/cut", first.encode("utf-16"))
    assert "UTF-16" in alice.refusal("condor_token_list -dir bad")


def test_expiry_ends_a_standing_connection(system_pool):
    def connect(seconds):
        token = make_token(signing_key(system_pool), iss="example.org", sub="bob@example.org",
                           exp=int(time.time()) + seconds)
        return TlsConnection(system_pool, "schedd", token)

    with connect(-1) as late:
        assert "the token has expired" in late.call("query-jobs")
    assert "the token has expired" in system_pool.log("SchedLog")
    with connect(1) as schedd:
        # On a slow machine it may have expired before it was shown.
        assert "has expired" in schedd.call("ping") or "has expired" in schedd.receive()


def test_revocation_reaches_every_daemon_and_holds_without_the_collector(site, running):
    pool = running(SystemPool(site, POOL_CONFIG))
    token = pool.admin.out("condor_token_create -identity bob").strip()
    with TlsConnection(pool, "schedd", token) as schedd:
        assert "Error" not in schedd.call("query-jobs")
        pool.admin.out("condor_token_revoke -identity bob@example.org")
        assert "has been revoked" in schedd.receive() and schedd.receive() is None
    assert "succeeded" in verdict(User(pool, site.bob),
                                  pool.admin.out("condor_token_create -identity bob"))
    eventually(lambda: pool.admin.exists("spool/revoked/schedd"))
    pool.stop()
    pool.admin.write("config.d/20.conf", "DAEMON_LIST = MASTER SCHEDD\nSHARED_PORT_PORT = 0")
    pool.admin.out(f"condor_master -pidfile {pool.dir}/master.pid")
    with TlsConnection(pool, "schedd", token) as schedd:
        assert "has been revoked" in schedd.call("query-jobs")


@pytest.fixture
def newcomer():
    """newcomer() is a host without root that has yet to join."""
    hosts = []

    def make():
        hosts.append(Pool())
        hosts[-1].admin.write("config.d/10-test.conf", "NUM_CPUS = 1\nMEMORY = 1024")
        return hosts[-1]

    yield make
    for host in hosts:
        host.stop()
        discard(host.root)


def test_one_token_enrols_many_hosts_but_each_name_once(system_pool, newcomer):
    admin, first, second = system_pool.admin, newcomer().admin, newcomer().admin
    token = admin.out("condor_token_create -join execute")
    first.write("token", token)
    first.out("condor_join -name Node1 token")
    assert not first.exists("token") and os.listdir(first.dir / "tokens.d") == ["host"]
    first.out("condor_join -name Node1", token)
    manager = admin.out("condor_config_val FULL_HOSTNAME").strip()
    for name, cause in [("node1", "is taken"), (manager, "is taken"), ("../up", "not a host's"),
                        ("slot1@node1", "not a host's")]:
        assert cause in second.refusal(f"condor_join -name {name}", token)
    assert not second.exists("config.d/00-join.conf")
    second.out("condor_join -name node2 -lifetime 900", token)
    claims = claims_of(second, second.read("tokens.d/host"))
    assert claims["host"] == "node2" and claims["exp"] <= time.time() + 900
    assert "no host has joined" in admin.refusal("condor_token_revoke -host node9")
    admin.out(f"condor_token_revoke -id {claims_of(second, token)['jti']}")
    assert "has been revoked" in second.refusal("condor_join -name node3", token)
    assert "no token for joining" in second.refusal(
        "condor_join", admin.out("condor_token_create -identity alice"))
    assert "arguments" in second.refusal(f"condor_join {token}")


def test_joining_warns_of_an_old_setting_and_clears_out_hosts_whose_time_is_up(system_pool,
                                                                               newcomer):
    admin, host = system_pool.admin, newcomer().admin
    token = admin.out("condor_token_create -join execute")
    host.write("config.d/old.conf", "TRUST_DOMAIN = old.example.org")
    done = host.run("condor_join -name brief -lifetime 1", token)
    assert done.returncode == 0 and done.stderr.count("overrides") == 1
    assert "old.conf, line 1 overrides the pool's TRUST_DOMAIN = example.org" in done.stderr
    assert admin.exists("spool/hosts/brief")
    expiry = claims_of(host, host.read("tokens.d/host"))["exp"]
    eventually(lambda: time.time() > expiry + 1)
    for name in ("later1", "later2"):
        host.out(f"condor_join -name {name}", token)
    assert not admin.exists("spool/hosts/brief") and admin.exists("spool/hosts/later1")


def test_hosts_token_advertises_that_host_alone(system_pool, newcomer):
    host = newcomer().admin
    host.out("condor_join -name node7", system_pool.admin.out("condor_token_create -join execute"))
    own = 'MyType="Machine"\nName="slot1@node7"\n'
    with TlsConnection(system_pool, "collector", host.read("tokens.d/host").strip()) as collector:
        assert "Error" not in collector.call("put-ads", body=f"{own}\n")
        for ad in ['MyType="Machine"\nName="slot1@node8"', 'MyType="Scheduler"\nName="node7"',
                   f'{own}Machine="node8"', f'{own}StartdName="node8"',
                   f'{own}StartdName=strcat("node", 8)', f'{own}ParentSlotName="slot1@node8"']:
            for command in ("put-ads", "merge-ads", "drop-ads"):
                assert "permission denied" in collector.call(command, body=f"{ad}\n\n")
        assert "permission denied" in collector.call("drop-ads", "Constraint=true\n")


def test_key_is_changed_under_a_running_job(own_pool, newcomer):
    user = own_pool("START = false")
    admin, node = user.pool.admin, newcomer()
    node.admin.out("condor_join -name node1", admin.out("condor_token_create -join execute"))
    node.admin.write("condor_config", re.sub(
        r"COLLECTOR_HOST.*\n", "", node.admin.read("condor_config")))
    node.admin.out(f"condor_master -pidfile {node.dir}/master.pid")
    job = user.submit(SLEEPER, "queue")
    user.reaches(job, RUNNING)
    old = user.out("condor_token_fetch")

    admin.write("config.d/20.conf", "SEC_TOKEN_ISSUER_KEY = second")
    assert "passwords.d/second" in admin.refusal("condor_reconfig")
    admin.write("passwords.d/second", os.urandom(64), 0o600)
    admin.out("condor_reconfig")
    assert "succeeded" in verdict(user, old)
    node.admin.out("condor_join -renew")
    node.admin.out("condor_reconfig")
    assert '"kid":"second"' in node.admin.out("condor_token_list")

    shutil.move(admin.dir / "passwords.d" / "POOL", admin.dir / "retired")
    admin.out("condor_reconfig")
    assert "its key is retired" in verdict(user, old)
    (admin.dir / "passwords.d" / "second").chmod(0o640)
    report = admin.run("condor_doctor", env={"_CONDOR_DAEMON_LIST": "MASTER SCHEDD"}).stdout
    assert "second is open to others" in report and "has not joined" not in report
    (admin.dir / "passwords.d" / "second").chmod(0o600)
    assert "which this host does not hold" in user.pool.log("CollectorLog")
    assert user.rows("condor_q -af JobStatus NumShadowStarts") == [["2", "1"]]
    user.out(f"condor_rm {job}")
    ad = user.finishes(user.submit("executable = /bin/true", "queue"))
    assert ad["LastRemoteHost"].endswith("@node1")
