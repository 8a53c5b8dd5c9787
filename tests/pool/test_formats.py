"""What earlier builds stored opens whole, and what a later release stored is left alone."""

import re
import shutil
import socket
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest

from tests.faults.fixture import SPOOLS, fixed_place, unpack
from tests.faults.rig import kill_at_once
from tests.pool.dags import prepare, run_dag, steps
from tests.support.pool import Pool, faults_in
from tests.support.user import COMPLETED, HELD, Ev, User
from tests.support.waiting import DEADLINE, eventually
from tests.support.wire import TlsConnection, frame, make_token, signing_key

POOL_CONFIG = "ENABLE_PERSISTENT_CONFIG = true\nSETTABLE_ATTRS_ADMINISTRATOR = Site*\n"

NEWER = "has format 99, and this release reads up to"


def part(name):
    return f"""-constraint 'Part == "{name}"'"""


def schemas(spool):
    def schema(path):
        with closing(sqlite3.connect(path)) as database:
            return [database.execute(question).fetchall() for question in (
                "PRAGMA application_id", "PRAGMA user_version",
                "SELECT name, sql FROM sqlite_master ORDER BY name")]

    return {name: schema(spool / name)
            for name in ("job_queue.db", "history.1.db", "accounting.db")}


@pytest.fixture(scope="module")
def stored():
    """The user of a pool that has stored a file of each kind, and then has crashed."""
    pool = Pool(POOL_CONFIG)
    with pool:
        user = User(pool)
        user.finishes(user.submit("executable = /bin/true", "queue"))
        user.out("condor_config_val -schedd -set 'SiteColour = green'")
        user.out("condor_token_revoke -identity gone@example.org")
        eventually(lambda: pool.admin.exists("spool/revoked/schedd"))
        user.out("condor_backup")
        kill_at_once(pool.master())
        yield user


@pytest.mark.parametrize("spool", sorted(SPOOLS.iterdir()), ids=lambda path: path.name)
def test_spool_of_an_earlier_build_opens_whole(site, stored, spool, tmp_path):
    """It needs `site` only for the mount namespace."""
    with fixed_place() as user:
        unpack(spool)
        pool = user.pool
        pool.start()
        assert user.finishes(part("finished"))["ExitCode"] == 0
        assert user.statuses(part("held")) == [HELD, HELD]
        assert "77.00" in user.out("condor_userprio -allusers")
        assert user.out("condor_config_val -schedd SiteColour") == "green\n"
        with TlsConnection(pool, "schedd", user.read("good.token").strip()) as schedd:
            assert "Error" not in schedd.call("ping")
        with TlsConnection(pool, "schedd", user.read("revoked.token").strip()) as schedd:
            assert "has been revoked" in schedd.call("query-jobs")

        user.write("go")
        [spooled] = user.queue(part("spooled"))
        user.out("condor_release -all")
        user.reaches(spooled["ClusterId"], COMPLETED)
        user.out("condor_transfer_data -all")
        user.out("condor_submit_dag failed.dag")
        eventually(lambda: not user.statuses())
        assert user.read("spooled.out") == "spooled input\n"
        assert Counter(user.lines("trace")) == Counter(
            finished=1, held=2, factory=3, spooled=1, running=2, A=1, B=2, C=2, D=1)
        assert user.life(user.finishes(part("running"))["ClusterId"]).count(Ev.TERMINATED) == 1
        assert sorted(user.out("condor_history -af ExitCode").split()) == ["0"] * 14 + ["1"] * 2

        user.out("condor_off -schedd")
        user.out("condor_backup -restore /srv/pool/spool/job_queue.backup")
        user.out("condor_on -schedd")
        assert user.statuses(part("held")) == [HELD, HELD]
        kill_at_once(pool.master())
        assert not faults_in(pool.dir / "log")
        fresh = shutil.copytree(stored.pool.dir / "spool", tmp_path / "spool")
        assert schemas(pool.dir / "spool") == schemas(fresh), "a schema changed with no migration"


def make_newer(path):
    """A database's newer format is left in its write-ahead log, as after a crash."""
    if not path.read_bytes().startswith(b"SQLite"):
        newer, count = re.subn(rb"\A(# Kuntur .*, format )1\n", rb"\g<1>99\n", path.read_bytes())
        assert count == 1
        path.write_bytes(newer)
        return
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version = 99")
        files = contents(path) if path.suffix == ".db" else {}
    restore(files)


def contents(path):
    return {file: file.read_bytes() for file in (path, path.with_name(f"{path.name}-wal"))
            if file.exists()}


def restore(files):
    for path, data in files.items():
        path.write_bytes(data)
        shutil.chown(path, path.parent.owner())


@pytest.fixture
def newer(stored):
    """newer(name) gives a stored file a newer format. The test fails if the file then changes."""
    before, after = {}, {}

    def make(name):
        path = stored.pool.dir / name
        before.update(contents(path))
        make_newer(path)
        after.update(contents(path))
        return path

    yield make
    stored.pool.stop()
    changed = [path for path, data in after.items() if path.read_bytes() != data]
    for path in after.keys() - before.keys():
        path.unlink()
    restore(before)
    assert not changed


@pytest.mark.parametrize("name", [
    "spool/job_queue.db", "spool/job_queue.lock", "spool/accounting.db", "spool/revoked/schedd",
    "spool/overrides.SCHEDD", "passwords.d/POOL"])
def test_newer_file_stops_the_start(stored, newer, name):
    path = newer(name)
    said = stored.pool.admin.refusal(f"condor_master -pidfile {stored.pool.dir}/master.pid")
    assert NEWER in said and str(path) in said


def test_newer_backup_replaces_no_queue(stored, newer):
    queue = contents(stored.pool.dir / "spool" / "job_queue.db")
    assert NEWER in stored.refusal(f"condor_backup -restore {newer('spool/job_queue.backup')}")
    assert contents(stored.pool.dir / "spool" / "job_queue.db") == queue


def test_newer_history_and_absent_machines_stop_nothing_else(stored, newer):
    pool = stored.pool
    with closing(sqlite3.connect(pool.admin.write("spool/absent.db"))) as absent:
        absent.executescript("PRAGMA application_id = 0x4b6e7443")
    newer("spool/history.1.db")
    newer("spool/absent.db")
    pool.start()
    stored.logs(stored.submit("executable = /bin/true", "queue"), Ev.TERMINATED)
    assert NEWER in stored.refusal("condor_history")
    eventually(lambda: "wait for the history" in pool.log("SchedLog"))
    assert NEWER in pool.log("CollectorLog")


def test_newer_rescue_or_lock_file_runs_no_node(user):
    prepare(user)
    user.write("fail-B")
    user.script("keep.sh", "cp my.dag.lock kept.lock")
    dag = steps("A", "B") + "PARENT A CHILD B\nSCRIPT POST A keep.sh\n"
    run_dag(user, dag)
    rescue = user.read("my.dag.rescue001").replace("version: 2.", "version: 99.")
    user.write("my.dag.rescue001", rescue)
    assert NEWER in user.refusal("condor_submit_dag my.dag")
    assert user.read("my.dag.rescue001") == rescue

    (user.dir / "my.dag.rescue001").unlink()
    make_newer((user.dir / "kept.lock").rename(user.dir / "my.dag.lock"))
    files = {name: user.read(name) for name in ("my.dag.lock", "my.dag.nodes.log")}
    job = user.submitted("condor_submit_dag -update_submit my.dag")
    assert user.finishes(job)["ExitCode"] == 1 and NEWER in user.read("my.dag.dagman.out")
    assert files == {name: user.read(name) for name in files}
    assert user.lines("trace") == ["A", "B"]


def test_newer_token_is_refused(user):
    user.write("tokens/ours", user.out("condor_token_create -identity me"), 0o600)
    assert '"ver":1' in user.out("condor_token_list -dir tokens")
    token = make_token(signing_key(user.pool), header={"ver": 99}, sub="me",
                       iss=user.out("condor_config_val TRUST_DOMAIN").strip())
    user.write("tokens/newer", token, 0o600)
    assert NEWER in user.run("condor_token_list -dir tokens").stderr
    with pytest.raises(ConnectionRefusedError):
        TlsConnection(user.pool, "schedd", token)


def test_command_says_that_a_daemon_needs_a_newer_protocol(user):
    def serve():
        with listener.accept()[0] as command:
            command.sendall(frame('Command="hello"\nVersion=9\nOldestVersion=8\n\n'))
            while command.recv(4096):
                pass

    with socket.socket(socket.AF_UNIX) as listener:
        listener.settimeout(DEADLINE)
        listener.bind(str(user.mkdir("run") / "schedd.sock"))
        (user.dir / "run" / "schedd.sock").chmod(0o666)
        listener.listen()
        daemon = threading.Thread(target=serve)
        daemon.start()
        said = user.refusal("condor_q", env={"_CONDOR_RUN": str(user.dir / "run")})
        daemon.join()
    assert "needs protocol version 8" in said
