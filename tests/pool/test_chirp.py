"""Chirp. Where the job's part does not matter, the test speaks for it with its .chirp.config."""

import random
import socket
from pathlib import Path

import pytest

from tests.support.user import Ev
from tests.support.waiting import DEADLINE, eventually

GENERIC = 8
NO_BACKOFF = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0\n"
POOL_CONFIG = NO_BACKOFF + "CHIRP_DELAYED_UPDATE_MAX_ATTRS = 3"


class Job:
    """A job that waits until the file `go` exists."""

    def __init__(self, user, *lines):
        self.user = user
        user.script("job.sh", "echo $_CONDOR_CHIRP_CONFIG; until [ -e go ]; do sleep 0.05; done")
        self.id = user.submit("executable = job.sh", "output = out", *lines, "queue")
        self.config = eventually(lambda: user.lines("out"))[0]
        self.env = {"_CONDOR_CHIRP_CONFIG": self.config}

    def out(self, command, stdin=""):
        return self.user.out(f"condor_chirp {command}", stdin, self.env)

    def refusal(self, command):
        return self.user.refusal(f"condor_chirp {command}", env=self.env)

    def connect(self, cookie=None):
        host, port, own = Path(self.config).read_text().split()
        assert host == "127.0.0.1"
        with socket.create_connection((host, int(port)), DEADLINE) as connection:
            wire = connection.makefile("rwb")
        assert say(wire, f"cookie {cookie or own}") == (-1 if cookie else 0)
        return wire

    def finishes(self):
        self.user.write("go")
        return self.user.finishes(self.id)


def say(wire, line, payload=b""):
    wire.write(line.encode() + b"\n" + payload)
    wire.flush()
    return int(wire.readline())


@pytest.fixture
def job(user):
    return Job(user, "want_io_proxy = true", '+Colour = "red"')


def test_attributes_and_log(user, job):
    assert job.out("get_job_attr Colour") == '"red"\n'
    assert job.out("get_job_attr Nothing") == "UNDEFINED\n"
    user.out(f"condor_qedit {job.id} Colour 7")
    assert job.out("get_job_attr colour") == "7\n"
    job.out("set_job_attr Progress -50")
    job.out("set_job_attr Stage '\"a b\"'")
    job.out("set_job_attr RequestMemory '2 * 100'")
    assert user.rows(f"condor_q {job.id} -af Progress Stage") == [["-50", "a", "b"]]
    assert "expression" in job.refusal("set_job_attr Stage 'a b'")
    job.out("ulog 'half\n...\n005 (1.0.0) way'")
    assert r"half\n...\n005 (1.0.0) way" in user.logs(job.id, GENERIC).text
    assert job.finishes()["Progress"] == -50
    assert user.life(job.id) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_protected_attributes_stay(user, job):
    names = "oWNer Cmd Iwd UserLog JobStatus TransferInput LimitDirectoryAccess x509UserProxy"
    before = user.rows(f"condor_q {job.id} -af {names}")
    for name in names.split():
        assert "Permission denied" in job.refusal(f"set_job_attr {name} '\"/\"'")
    assert user.rows(f"condor_q {job.id} -af {names}") == before


def test_without_the_proxy_only_delayed_attributes_work(user):
    job = Job(user)
    for command in ("get_job_attr Cmd", "set_job_attr A 1", "ulog hi", "fetch job.sh -"):
        assert "want_io_proxy" in job.refusal(command)
    assert "Chirp" in job.refusal("set_job_attr_delayed Other 1")
    job.out("set_job_attr_delayed ChirpA 1")
    eventually(lambda: user.rows(f"condor_q {job.id} -af ChirpA") == [["1"]])
    for name in "ABC":
        job.out(f"set_job_attr_delayed Chirp{name} 2")
    assert "too large" in job.refusal("set_job_attr_delayed ChirpD 2")
    assert job.out("get_job_attr_delayed ChirpB") == "2\n"
    assert job.out("get_job_attr_delayed ProcId") == "0\n"
    ad = job.finishes()
    assert [ad.get(f"Chirp{name}") for name in "ABCD"] == [2, 2, 2, None]


def test_file_commands(user, job):
    data = random.Random(1).randbytes(1_000_000)
    user.write("local", data)
    user.write("sub/a b", "a much longer text")
    job.out("put -perm 640 local copy")
    job.out("fetch copy back")
    assert (user.dir / "back").read_bytes() == data
    job.out("put - 'sub/a b'", "0123")
    job.out("put -mode wa - 'sub/a b'", "456789")
    job.out("write -offset 1 -stride 2 4 'sub/a b' -", "abcd")
    assert job.out("fetch 'sub/a b' -") == "0ab34cd789"
    assert job.out("read -offset 3 -stride 2 4 'sub/a b' 100") == "3478\n"
    assert "File exists" in job.refusal("put -mode wcx local copy")
    job.out("utime copy 5 86400")
    status = job.out("stat copy").splitlines()
    assert {"size: 1000000", f"mode: {0o100640}"} <= set(status) and status[11].endswith("1970")
    job.out("link -s 'a b' sub/link")
    assert job.out("readlink sub/link") == "a b\n"
    assert sorted(job.out("getdir sub").splitlines()) == ["a b", "link"]
    assert "\tsize: 10\n" in job.out("getdir -l sub")
    assert job.out("whoami") == user.account.name + "\n"
    job.out("access copy rw")
    job.refusal("access copy x")
    job.out("remove copy")
    assert "not empty" in job.refusal("rmdir sub")
    job.out("rmdir -r sub")
    assert not user.exists("copy") and not user.exists("sub")
    assert "No such file" in job.refusal("fetch copy back")
    assert (user.dir / "back").read_bytes() == data


def test_files_are_those_that_the_job_names(user):
    user.write("data/in", "listed")
    user.write("other/in", "unlisted")
    job = Job(user, "want_io_proxy = true", f'+LimitDirectoryAccess = "{user.dir}/data"')
    assert job.out("fetch data/in -") == "listed"
    assert "LimitDirectoryAccess" in job.refusal("fetch data/../other/in -")


def test_file_arrives_though_its_sender_and_the_job_are_gone(user):
    """HTCondor's own client leaves without waiting for the answer to putfile."""
    user.script("job.sh", r"""
        read host port cookie < $_CONDOR_CHIRP_CONFIG
        exec 3<>/dev/tcp/$host/$port
        echo cookie $cookie >&3; read <&3
        echo putfile result 420 3000000 >&3; read <&3
        head -c 3000000 /dev/zero >&3
    """, "/bin/bash")
    user.finishes(user.submit("executable = job.sh", "want_io_proxy = true", "queue"))
    assert (user.dir / "result").stat().st_size == 3_000_000


def test_cookie_and_bad_requests(job):
    with job.connect("wrong") as stranger:
        assert stranger.read() == b""
    with job.connect() as wire:
        assert say(wire, "version") == 2
        assert {say(wire, line) for line in ("", "dance", "read 0 -1")} == {-8}
        assert say(wire, "write 9 5", b"ulog\n") == -12
        assert say(wire, "get_job_attr ProcId") == 1 and wire.read(1) == b"0"
        assert say(wire, "x" * (64 * 1024 - 1)) == -8
        wire.write(b"x" * 64 * 1024)
        wire.flush()
        assert wire.readline() == b"-5\n"


def test_chirp_outlives_the_schedd(user, job):
    with job.connect() as idle, job.connect() as reader:
        assert say(reader, "open job.sh r 0") == 0 and reader.readline()
        job.out("set_job_attr_delayed ChirpA 1")
        job.out("set_job_attr_delayed ChirpA 2")
        user.pool.daemon("condor_schedd").kill()
        assert say(idle, "set_job_attr After 1") == 0
        with pytest.raises(ConnectionResetError):
            reader.read()
    assert job.out("fetch out -") == job.config + "\n"
    ad = job.finishes()
    assert (ad["After"], ad["ChirpA"], ad["NumJobStarts"]) == (1, 2, 1)


def test_submit_host_does_not_take_the_starter_at_its_word(user, job):
    """This starter goes on passing requests that the committed job no longer allows."""
    user.out(f"condor_qedit {job.id} WantIOProxy false WantDelayedUpdates false")
    user.pool.daemon("condor_schedd").kill()
    for command in ("get_job_attr Cmd", "set_job_attr A 1", "ulog hi", "fetch job.sh -"):
        assert "Permission denied" in job.refusal(command)
    job.out("set_job_attr_delayed ChirpA 1")
    assert not {"A", "ChirpA"} & job.finishes().keys()


def test_in_a_system_pool_files_are_used_as_the_owner(alice, bob):
    bob.write("private", "bob's", 0o600)
    job = Job(alice, "want_io_proxy = true", '+LimitDirectoryAccess = "/"')
    job.out("put - made", "text")
    job.out("chmod made 600")
    status = (alice.dir / "made").stat()
    assert (status.st_uid, status.st_mode & 0o777) == (alice.account.uid, 0o600)
    assert job.out(f"getdir {bob.dir}") == "private\n"
    assert "Permission denied" in job.refusal(f"fetch {bob.dir}/private -")
    assert "Permission denied" in bob.refusal("condor_chirp whoami", env=job.env)


def test_site_can_turn_it_off(own_pool):
    user = own_pool("ENABLE_CHIRP_IO = false")
    job = Job(user, "want_io_proxy = true")
    job.out("set_job_attr A 1")
    assert "Permission denied" in job.refusal("fetch job.sh -")


@pytest.mark.parametrize("arguments, cause", [
    ("", "name a command"),
    ("ulgo x", "did you mean ulog"),
    ("fetch a", "fetch REMOTE LOCAL"),
    ("chmod a 9", "octal"),
    ("put -mode q a b", "letters"),
    ("read -stride 1", "lacks its value"),
    ("ulog x", "only inside a job"),
])
def test_mistakes(user, arguments, cause):
    assert cause in user.refusal(f"condor_chirp {arguments}")
