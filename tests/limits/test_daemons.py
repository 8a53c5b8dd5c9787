"""The limits that daemons keep. The caps on the master hold for each of them."""

import contextlib
import select
import socket
import struct
import time

import pytest

from tests.limits.table import WANTS_COSTLY, Trials, lines, objection, objects
from tests.pool.test_chirp import Job, say
from tests.support.cedar import MANAGE, Caller, encode
from tests.pool.test_pictures import ask, serving
from tests.support.pool import Pool
from tests.support.user import HELD, SLEEPER, Ev, User
from tests.support.waiting import eventually
from tests.support.wire import Connection, TlsConnection, frame, make_token, port_of, signing_key

TRIALS = Trials()
trial = TRIALS.of
MIB = 1 << 20
HELD_JOB = "JobStatus=5\nJobUniverse=5\n\n\n"
CONFIG = """
    SEC_CREDENTIAL_DIRECTORY_OAUTH = $(LOCAL_DIR)/oauth
    ENABLE_RUNTIME_CONFIG = true
    SETTABLE_ATTRS_ADMINISTRATOR = *
    TRUST_DOMAIN = example.org
"""


class CappedPool(Pool):
    def launch(self):
        caps = {"gib": 4, "seconds": 120} if WANTS_COSTLY else {}
        return objects(self.admin, f"condor_master -pidfile {self.dir}/master.pid", **caps)

    def start(self):
        assert self.launch() == ""
        eventually(lambda: self.admin.run("condor_status -af Name").stdout)


@pytest.fixture(scope="module")
def pool():
    with CappedPool(CONFIG) as running:
        daemons = [p for p in running.processes() if p.parent == running.master().pid]
        yield running
        assert all(daemon.is_alive() for daemon in daemons)


def refusal(reply):
    return "hung up" if reply is None else reply if "Error" in reply else ""


def asking(user, command, header, daemon="schedd"):
    with Connection(user.pool, daemon) as connection:
        return refusal(connection.ask(command, header))


def submitting(user, *text):
    user.write("job.sub", "\n".join([SLEEPER, "hold = true", *text]))
    return objects(user, "condor_submit job.sub")


def warned(user, job):
    """The reason, if the job is held and does not end."""
    eventually(lambda: user.statuses(job) in ([], [HELD]))
    return user.out(f"condor_q {job} -af HoldReason")


# Submits

@trial("clusters in a submit", costly=True)
def _(user, count):
    with Connection(user.pool, "schedd") as schedd:
        return max(refusal(schedd.call("submit-begin")) for _ in range(count))


@trial("attributes in which a cluster's jobs differ", slack=0.001)
def _(user, count):
    with Connection(user.pool, "schedd") as schedd:
        schedd.call("submit-begin")
        differences = lines("A{0}=1", count).decode()
        return refusal(schedd.call("submit-jobs", "", f"{HELD_JOB}{differences}\n"))


@trial("a cluster's ad, or a job's own part", slack=0.001)
def _(user, size):
    return submitting(user, f'+A = "{"x" * size}"', "queue")


@trial("an accounting group's name")
def _(user, size):
    return submitting(user, f'+AccountingGroup = "{"x" * size}"', "queue")


@trial("a list of concurrency limits")
def _(user, size):
    job = user.submit("executable = /bin/true", f"concurrency_limits = {'x' * size}", "queue")
    said = eventually(lambda: "done" if not user.statuses(job) else
                      user.out(f"condor_q {job} -af WaitReasonDetail").replace("undefined\n", ""))
    return said if "bytes" in said else ""


@trial("attributes in `job_machine_attrs`")
def _(user, count):
    return submitting(user, "job_machine_attrs = " + ",".join(f"A{n}" for n in range(count)),
                      "queue")


@trial("runs that `job_machine_attrs` remembers")
def _(user, count):
    return submitting(user, f"job_machine_attrs = Name\njob_machine_attrs_history_length = {count}",
                      "queue")


@trial("a credential")
def _(user, size):
    return submitting(user, f"scitokens_file = {user.write('token', 'x' * size)}", "queue")


@trial("OAuth services of a job")
def _(user, count):
    names = [f"s{n}" for n in range(count)]
    for name in names:
        user.pool.admin.write(f"oauth/{user.account.name}/{name}.use", "token")
    return submitting(user, f"use_oauth_services = {','.join(names)}", "queue")


@trial("text that `$$()` adds to a job", slack=0.07, costly=True)
def _(user, size):
    uses = "".join(f'+A{n} = "$$([Text])"\n' for n in range(size // MIB))
    return warned(user, user.submit("executable = /bin/true", f'+Text = "{"x" * MIB}"', uses,
                                    "queue"))


# Jobs

@trial("a reason for a hold or a removal")
def _(user, size):
    return asking(user, "hold-jobs", f'Jobs="99999"\nReason="{"x" * size}"\n')


@trial("a text in an event", "[cut]")
def _(user, size):
    job = user.submit(SLEEPER, f"hold = true\nsubmit_event_notes = {'x' * size}", "queue")
    return user.logs(job, Ev.SUBMIT).text.split()[-1].strip("x")


def spooling(user, name, count):
    def record(kind, data=b""):
        return struct.pack(">cIQI", kind, 0o700, 0, len(data)) + data

    with Connection(user.pool, "schedd") as schedd:
        cluster = next(line for line in schedd.call("submit-begin").split() if "ClusterId" in line)
        schedd.call("spool-begin", f"{cluster}\n")
        pieces = [record(b"D", name) * min(count - n, 10000) for n in range(0, count, 10000)]
        for piece in [*pieces, record(b"E")]:
            schedd.socket.sendall(frame(b'Command="spool-inputs"\nId=1\n\n' + piece))
            if said := refusal(schedd.receive()):
                return said
        return refusal(schedd.call("spool-inputs", "Last=true\n"))


@trial("files and folders in a transfer", costly=True)
def _(user, count):
    return spooling(user, b"a", count)


@trial("a path in a transfer", slack=0.1)
def _(user, size):
    return spooling(user, (b"x" * 99 + b"/") * (size // 100) + b"x", 1)


# Chirp

@contextlib.contextmanager
def chirping(user):
    """Both attempts of a trial use one job."""
    if not hasattr(user, "job"):
        user.job = Job(user, "want_io_proxy = true")
    with user.job.connect() as wire:
        yield wire


def answer(number):
    return "" if number >= 0 else "refused"


@trial("a chirp request's line", "refused")
def _(user, size):
    with chirping(user) as wire:
        return answer(say(wire, "version".ljust(size - 1)))


@trial("chirp connections of a job", "hung up")
def _(user, count):
    """Each attempt has its own job: a starter counts a connection until it has seen it end."""
    job = Job(user, "want_io_proxy = true")
    with contextlib.ExitStack() as stack, contextlib.suppress(ConnectionError, ValueError):
        for _ in range(count):
            stack.enter_context(job.connect())
        return ""
    return "hung up"


@trial("sessions in a job", "it has {} sessions")
def _(user, count):
    job = user.submit(SLEEPER, "queue")
    user.out(f"condor_ssh_to_job -auto-retry {job} true")
    with Connection(user.pool, "schedd", user.account) as schedd:
        answers = [schedd.call("visit-job", f'ClusterId={job}\nProcId=0\nVisit="{number}"\n'
                                            'Verb="open"\nShells=""\n') for number in range(count)]
    return "" if all("IsOpen=true" in answer for answer in answers) else answers[-1]


@trial("a session's command")
def _(user, size):
    job = user.submit(SLEEPER, "queue")
    return objection(user.run(["condor_ssh_to_job", "-auto-retry", str(job), "#" * size]))


@trial("open files of a chirp connection", "refused")
def _(user, count):
    with chirping(user) as wire:
        for _ in range(count):
            if say(wire, "open job.sh r 0") < 0:
                return "refused"
            wire.readline()
    return ""


@trial("a chirp listing, or one read in strides", "refused")
def _(user, size):
    with chirping(user) as wire:
        fd = say(wire, "open job.sh r 0")
        wire.readline()
        return answer(say(wire, f"sread {fd} {size} 0 1 2"))


@trial("a delayed attribute's name and value", "refused")
def _(user, size):
    with chirping(user) as wire:
        return answer(say(wire, f'set_job_attr_delayed ChirpA "{"x" * (size - 8)}"'))


@trial("jobs in a cluster, dormant ones included")
def _(user, count):
    """A count that is taken would take long, so the second job has a mistake."""
    said = submitting(user, "max_idle = 0\nrequest_cpus = $CHOICE(Process, 1, =)", f"queue {count}")
    return "" if "request_cpus" in said else said


def test_wild_count_of_jobs_is_refused_before_any_is_made(pool):
    assert "MAX_JOBS_PER_SUBMISSION" in submitting(User(pool), "queue 2000000000")


@trial("a value that `job_machine_attrs` records", "error")
def _(user, size):
    user.pool.admin.write("config.d/50-long.conf",
                          f'L{size} = "{"x" * (size - 2)}"\nSTARTD_ATTRS = L{size}')
    user.out("condor_reconfig")
    eventually(lambda: "x" in user.out(f"condor_status -af L{size}"))
    job = user.submit(SLEEPER, f"job_machine_attrs = L{size}", "queue")
    user.logs(job, Ev.EXECUTE)
    return user.out(f"condor_q {job} -af MachineAttrL{size}0").strip("x\n")


@trial("a submitter's name, for `condor_userprio`")
def _(user, size):
    return objects(user, f"condor_userprio -setfactor {'x' * (size - 2)}@y 2")


@trial("standard input of `condor_run`, through a pipe", "over 1 GiB", costly=True)
def _(user, size):
    script = f"head -c {size} /dev/zero | condor_run -- /bin/true || exit 1"
    return objects(user, ["sh", "-c", script])


@trial("a header for a `DOT` file", "header")
def _(user, size):
    user.write("header", "x" * size)
    user.write(f"{size}.dag", "JOB a a.sub NOOP\nDOT picture INCLUDE header\n")
    user.finishes(user.submitted(f"condor_submit_dag {size}.dag"))
    return "".join(line for line in user.lines(f"{size}.dag.dagman.out") if "Warning" in line)


@trial("the headers of a request to the dashboard", "refused", slack=0.02)
def _(user, size):
    with serving(user) as url, contextlib.suppress(ConnectionError):
        return "" if ask(url, Padding="x" * size).status == 200 else "refused"
    return "refused"


# Machines

@trial("a reason for a drain")
def _(user, size):
    name = user.out("condor_status -af Machine").split()[0]
    said = objects(user, f"condor_drain -reason {'x' * size} {name}")
    user.run(f"condor_drain -cancel {name}")
    return said


@trial("machines that are remembered as absent", "forgotten", costly=True)
def _(user, count):
    with CappedPool("DAEMON_LIST = MASTER COLLECTOR STARTD\nABSENT_REQUIREMENTS = true") as pool:
        ads = lines('MyType="Machine"\nName="m{0}"\nMachine="m{0}"\n', count).decode()
        with Connection(pool, "collector") as collector:
            assert not refusal(collector.call("put-ads", "", ads))
        absent = eventually(lambda: pool.admin.out("condor_status -absent -af Name").split())
    return "" if len(absent) == count else "forgotten"


def starting(config):
    pool = CappedPool(f"DAEMON_LIST = MASTER COLLECTOR STARTD\n{config}")
    try:
        return pool.launch()
    finally:
        pool.__exit__()


@trial("slots of a machine, dynamic ones aside", costly=True)
def _(user, count):
    return starting(f"NUM_CPUS = {count}\nMEMORY = {count}\nSLOT_TYPE_1 = cpus=1\n"
                    f"SLOT_TYPE_1_PARTITIONABLE = false\nNUM_SLOTS_TYPE_1 = {count}")


@trial("custom resources of a machine")
def _(user, count):
    return starting("MACHINE_RESOURCE_GPUs = 0\n" +
                    lines("MACHINE_RESOURCE_R{0} = 1", count - 1).decode())


@trial("a custom resource's name")
def _(user, size):
    return starting(f"MACHINE_RESOURCE_{'R' * size} = 1")


@trial("ids of a custom resource")
def _(user, count):
    return starting("MACHINE_RESOURCE_R = " + " ".join(f"r{n}" for n in range(count)))


def probing(user, output):
    """What the startd warns of, when a probe prints that and then an ad of its own."""
    before = user.pool.log("StartLog")
    mark = time.monotonic_ns()
    user.write("output", output + f"Mark = {mark}\n- last\n".encode())
    user.pool.admin.write("config.d/50-probe.conf", f"""
        STARTD_CRON_JOBLIST = p{mark}
        STARTD_CRON_p{mark}_EXECUTABLE = /bin/cat
        STARTD_CRON_p{mark}_ARGS = {user.dir}/output
        STARTD_CRON_p{mark}_MODE = OneShot
    """)
    user.out("condor_reconfig")

    def warnings():
        return "".join(line for line in user.pool.log("StartLog")[len(before):].splitlines()
                       if "WARNING" in line)

    eventually(lambda: warnings() or str(mark) in user.out("condor_status -af Mark"))
    return warnings()


@trial("an ad from `STARTD_CRON` or GPU discovery", slack=0.001)
def _(user, size):
    return probing(user, f'A = "{"x" * size}"\n-\n'.encode())


@trial("ads of a `STARTD_CRON` job", costly=True)
def _(user, count):
    return probing(user, lines("A = 1\n- tag{0}", count - 1))


# Queries

@trial("attributes that a query names")
def _(user, count):
    return asking(user, "query-ads", f'Projection="{",".join("A" * count)}"\n', "collector")


@trial("jobs that a request names", costly=True)
def _(user, count):
    return asking(user, "query-jobs", f'Jobs="{" ".join("1" * count)}"\n')


@trial("users that a request names")
def _(user, count):
    return asking(user, "query-jobs", f'Jobs="7 7.1 {" ".join("a" * count)}"\n')


# Connections

def pinging(connection, size):
    with connection, contextlib.suppress(ConnectionError):
        connection.socket.sendall(frame(b'Command="ping"\nId=1\n\n'.ljust(size)))
        return refusal(connection.receive())
    return "hung up"


def with_token(user, daemon, **claims):
    token = make_token(signing_key(user.pool), iss="example.org", **claims)
    return TlsConnection(user.pool, daemon, token)


@trial("a message", "hung up")
def _(user, size):
    return pinging(Connection(user.pool, "schedd"), size)


@trial("a message from a caller with no rights", "hung up")
def _(user, size):
    return pinging(with_token(user, "schedd", sub="someone@else"), size)


@trial("a user's unfinished and unanswered requests to a daemon", "hung up", 0.13, costly=True)
def _(user, size):
    with contextlib.ExitStack() as stack, contextlib.suppress(ConnectionError):
        for _ in range(size // (15 * MIB)):  # so that the limit is passed in mid-send
            stack.enter_context(Connection(user.pool, "schedd")).socket.sendall(
                struct.pack(">I", 32 * MIB) + bytes(15 * MIB))
        return ""
    return "hung up"


@trial("the wait for a caller's TLS handshake", "hung up", slack=0.25, costly=True)
def _(user, seconds):
    with socket.create_connection(("127.0.0.1", port_of(user.pool))) as silent:
        return "hung up" if select.select([silent], [], [], seconds)[0] else ""


@contextlib.contextmanager
def managing(user):
    with Caller(user.pool) as caller:
        assert caller.enter(MANAGE, user.account) == "AUTHORIZED" and caller.ask(10036, 0)
        yield caller


@trial("a handshake of CEDAR", "hung up", slack=0.02)
def _(user, size):
    with Caller(user.pool) as caller:
        return "" if caller.open(MANAGE, Padding=f'"{"x" * size}"') else "hung up"


@trial("the wait for a handshake of CEDAR, and then for a turn", "hung up", 0.25, costly=True)
def _(user, seconds):
    with Caller(user.pool) as caller:
        caller.open(MANAGE)
        return "hung up" if select.select([caller.socket], [], [], seconds)[0] else ""


@trial("a packet of CEDAR", "hung up")
def _(user, size):
    with managing(user) as caller, contextlib.suppress(ConnectionError):
        caller.socket.sendall(caller.wrap(encode(10036).ljust(size - 16, b"\0")))
        return "" if caller.receive() else "hung up"
    return "hung up"


@trial("a message of CEDAR, such as all the items of a late materialisation", "hung up")
def _(user, size):
    with managing(user) as caller:
        return "" if caller.ask(10036, bytes(size - 8)) else "hung up"


@trial("the edits of one transaction", slack=0.05, costly=True)
def _(user, size):
    with managing(user) as caller:
        for _ in range(size // MIB):
            caller.ask(10021, "false", f'"{"x" * MIB}"', "Large")
        said = caller.ask(10007)
    return said.decode(errors="replace") if b"ErrorReason" in said else ""


@trial("the key of a request's receipt")
def _(user, size):
    return asking(user, "submit-confirm", f'Key="{"k" * size}"\n')


@trial("receipts of a user's commands that were cut off or killed", slack=0.001, costly=True)
def _(user, count):
    with Connection(user.pool, "schedd") as schedd:
        said = max(refusal(schedd.call("submit-confirm", f'Key="{n}"\n')) for n in range(count))
        for n in range(count):
            schedd.call("answer-taken", f'Key="{n}"\n')
    return said


@trial("the age of a repeated request with no receipt", "cannot tell")
def _(user, seconds):
    return asking(user, "submit-confirm", f'Key="age{seconds}"\nAgeMs={seconds * 1000}\n')


# Tokens

@trial("a setting of `condor_config_val -set`")
def _(user, size):
    return asking(user, "set-config", f'Name="A"\nValue="{"x" * (size - 1)}"\n')


@trial("a name to revoke")
def _(user, size):
    return asking(user, "revoke-tokens", f'Claim="sub"\nValue="{"x" * size}"\n', "collector")


@trial("revocations", costly=True)
def _(user, count):
    pool = CappedPool(CONFIG)
    pool.admin.write("spool/revoked/collector", lines("1 jti id{0}", count - 1))
    with pool:
        return asking(User(pool), "revoke-tokens", 'Claim="jti"\nValue="last"\n', "collector")


def enrolling(user, name):
    with with_token(user, "collector", sub="a@b", scope="kuntur:/JOIN") as collector:
        return refusal(collector.call("enrol", f'Name="{name}"\n'))


@trial("a joining host's name")
def _(user, size):
    return enrolling(user, "x" * size)


@trial("names of hosts that have joined", costly=True)
def _(user, count):
    pool = CappedPool(CONFIG)
    hosts = pool.admin.mkdir("spool/hosts")
    for n in range(count - 1):
        (hosts / f"node{n}").touch()
    with pool:
        return enrolling(User(pool), "last")


@TRIALS.each()
def test_limit(pool, trial):
    user = User(pool)
    try:
        trial.run(user)
    finally:
        user.empty_the_queue()
