"""What a job's text, an execute host or the network might try, and what comes of it."""

import base64
import hmac
import json
import os
import re
import signal
from contextlib import ExitStack

import pytest

from tests.support.user import HELD, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually
from tests.support.wire import Connection, Line, Relay, TlsConnection, frame, port_of, signing_key

POOL_CONFIG = 'Flavour = "a, private"\nSTARTD_ATTRS = Flavour'

INPUTS, OUTPUTS = 0, 2  # of enum cargo
FORGED = 'Cmd="/bin/forged"\nOwner="bob"\nOut="private"\n'


def claim_token(pool):
    """That of the latest claim, worked out from what the schedd has stored."""
    stored = b"".join(path.read_bytes() for path in sorted(pool.dir.glob("spool/job_queue.db*")))
    claim = pool.admin.out("condor_q -allusers -af PublicClaimId").strip()
    for identity in re.findall(rb'ClaimIdentity="([\w.-]+)"', stored):
        if json.loads(base64.urlsafe_b64decode(identity.split(b".")[1] + b"=="))["jti"] == claim:
            secret = base64.urlsafe_b64encode(hmac.digest(signing_key(pool), identity, "sha256"))
            return claim, f"{identity.decode()}.{secret.decode().rstrip('=')}"
    raise LookupError(f"the claim {claim} is not stored")


def test_claims_secret_is_in_no_output_log_file_or_argument(system_pool, alice):
    job = alice.submit(SLEEPER, "queue")
    alice.logs(job, Ev.EXECUTE)
    secret = claim_token(system_pool)[1].rsplit(".")[-1]
    shown = "".join(system_pool.admin.out(f"{command} -long") for command in
                    ("condor_q -allusers", "condor_status -any", "condor_who"))
    shown += "".join(p.read("cmdline") + p.read("environ") for p in system_pool.processes())
    assert alice.out("condor_status -constraint 'ClaimId isnt undefined' -af Name") == ""
    alice.out(f"condor_rm {job}")
    assert secret not in shown + str(alice.finishes(job))
    for path in system_pool.root.rglob("*"):
        assert not path.is_file() or secret.encode() not in path.read_bytes(), path


class MockStarter:
    """Takes the place of the only job's starter, which is stopped meanwhile."""

    def __init__(self, user, job):
        user.logs(job, Ev.EXECUTE)
        self.pool = user.pool
        self.claim, self.token = claim_token(self.pool)
        self.run = f"ClusterId={job}\nProcId=0\nNumShadowStarts=1\n"

    def __enter__(self):
        with ExitStack() as stack:
            for process in self.pool.processes():
                if process.read("comm").strip().endswith("starter") and \
                        process.status("Uid")[0] != "0":
                    process.kill(signal.SIGSTOP)
                    stack.callback(process.kill, signal.SIGCONT)
            self.shadow = stack.enter_context(
                TlsConnection(self.pool, f"claim-{self.claim}", self.token))
            self.hear("shadow-ready")
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def say(self, command, header, body=""):
        self.shadow.socket.sendall(frame(f'Command="{command}"\n{self.run}{header}\n{body}'))

    def hear(self, command):
        while command not in (message := self.shadow.receive()):
            pass
        return message

    def transfer(self, cargo, name=b""):
        """Asks for inputs, or sends a file of that name. Gives all of the shadow's records."""
        self.say("transfer-wanted", f"IsOutput={bool(name)}\nStep=9\n")
        self.hear("transfer-go")
        with Line(self.pool, self.claim, self.token) as line:
            line.put(b"R", cargo, 1)
            if name:
                line.put(b"F", 0o644, 6, name)
                line.put(b"B", data=b"forged")
                line.put(b"E")
            records = [line.get()]
            while records[-1][0] not in b"EX":
                records.append(line.get())
            return records


def test_mock_starter_gets_no_other_file_and_sets_no_other_attribute(alice):
    private = alice.write("private", "for my eyes", 0o600)
    job = alice.submit(SLEEPER, "should_transfer_files = no", "queue")
    with MockStarter(alice, job) as starter:
        starter.say("chirp-files", "Session=1\nSerial=1\n", f"getfile {private}")
        assert re.search(r"\n\n-\d+\n$", starter.hear("chirp-answer"))
        [(kind, reason)] = starter.transfer(OUTPUTS, b"private")
        assert kind == b"X" and b"transfers no files" in reason
        starter.say("run-usage", f"{FORGED}NumPids=77\n")
        eventually(lambda: alice.out("condor_q -af NumPids") == "77\n")
        starter.say("run-checkpointed", FORGED)
        starter.say("transfer-ended", f"{FORGED}IsOutput=true\nStep=9\n")
        starter.say("run-ended", f"{FORGED}Outcome=0\nExitCode=5\n")
        ad = alice.finishes(job)
    assert [ad[name] for name in ("ExitCode", "Cmd", "Owner", "Out")] == [
        5, "/bin/sleep", "alice", "/dev/null"]
    assert private.read_text() == "for my eyes"


def test_mock_starter_moves_only_the_files_that_the_job_names(alice):
    private = alice.write("private", "for my eyes", 0o600)
    alice.write("in", "the input")
    job = alice.submit(SLEEPER, "should_transfer_files = yes\ntransfer_executable = false",
                       "transfer_input_files = in\ntransfer_output_files = result", "queue")
    with MockStarter(alice, job) as starter:
        starter.say("transfer-wanted", f'IsOutput=false\nStep=8\nTransferInput="private"\n{FORGED}')
        starter.hear("transfer-go")
        assert starter.transfer(INPUTS) == [(b"F", b"in"), (b"B", b"the input"), (b"E", b"")]
        for name in (b"private", bytes(private), b"result/../private"):
            assert starter.transfer(OUTPUTS, name)[0][0] == b"X"
        assert starter.transfer(OUTPUTS, b"result") == [(b"E", b"")]
    assert (alice.read("private"), alice.read("result")) == ("for my eyes", "forged")


def test_slot_cannot_name_a_file_through_its_ad(alice):
    for name in ("in.a", "private"):
        alice.write(name)
    job = alice.submit(SLEEPER, "should_transfer_files = yes",
                       "transfer_input_files = in.$$(Flavour)", "queue")
    assert "could lead to another file" in alice.reaches(job, HELD)["HoldReason"]


def test_factory_makes_no_job_for_another_owner(system_pool, alice):
    plain = "JobStatus=5\nJobUniverse=5\nJobMaterializeLimit=1\n"
    for forgery in ('oWnEr="bob"', 'OsUser="bob"', 'USER="bob@example.org"'):
        with Connection(system_pool, "schedd", alice.account) as schedd:
            schedd.call("submit-begin")
            assert "cannot have another" in schedd.call(
                "submit-jobs", "Commit=true\n", f"{plain}\n\n\n{forgery}\n\n")
    assert alice.queue() == []


def test_text_adds_no_attribute_and_no_event(alice):
    text = 'a"\nOwner = "bob"\n...\n005 (1.0.0) 2026-01-01 00:00:00 Job terminated.\n...\n%s%n\\'
    job = alice.submit(SLEEPER, "requirements = false", "job_ad_information_attrs = Note", "queue")
    edits = "".join(f"{name}={json.dumps(text)}\n" for name in ("Note", "JobBatchName", "Args"))
    with Connection(alice.pool, "schedd", alice.account) as schedd:
        assert "Done=1" in schedd.call("edit-jobs", f'Jobs="{job}"\n', f"{edits}\n")
    for command in ("condor_hold", "condor_release", "condor_rm"):
        alice.out([command, "-reason", text, str(job)])
    ad = alice.finishes(job)
    assert (ad["Owner"], ad["Note"]) == ("alice", text)
    assert len(re.findall("^Owner = ", alice.out(f"condor_history {job} -long"), re.M)) == 1
    assert alice.life() == [Ev.SUBMIT, Ev.HELD, Ev.RELEASED, Ev.ABORTED]


def test_circular_and_explosive_expressions_outlast_a_restart(system_pool, alice):
    doubling = "\n".join(f"+E{n} = E{n + 1} + E{n + 1}" for n in range(60))
    alice.submit(SLEEPER, "+A = B\n+B = A", "requirements = A", "periodic_remove = A", "queue")
    alice.submit(SLEEPER, doubling, "+E60 = 1", "requirements = E0 < 0", "hold = true", "queue")
    assert "deep" in alice.refusal(
        ["condor_submit", "executable=/bin/true", f"+D={'(' * 50000}1{')' * 50000}", "-queue", "1"])
    system_pool.daemon("condor_schedd").kill()
    eventually(lambda: alice.run("condor_q -af A E0").stdout.count("\n") == 2)
    assert alice.finishes(alice.submit("executable = /bin/true", "queue"))["ExitCode"] == 0


@pytest.mark.parametrize("stream", ["input", "output"])
def test_fifo_for_a_stream_holds_the_job_and_says_why(alice, stream):
    alice.out("mkfifo pipe")
    job = alice.submit(SLEEPER, f"should_transfer_files = no\n{stream} = pipe", "queue")
    assert "have the job open a FIFO itself" in alice.reaches(job, HELD)["HoldReason"]


def test_queries_are_answered_with_the_collector_stopped_and_a_fifo_for_a_log(system_pool, alice):
    job = alice.submit(SLEEPER, "queue")
    alice.reaches(job, RUNNING)
    alice.logs(job, Ev.EXECUTE)
    os.unlink(alice.dir / "job.log")
    alice.out("mkfifo job.log")
    collector = system_pool.daemon("condor_collector")
    collector.kill(signal.SIGSTOP)
    try:
        alice.out(f"condor_hold {job}")
        alice.reaches(job, HELD)
    finally:
        collector.kill(signal.SIGCONT)
        os.unlink(alice.dir / "job.log")


def test_repeated_bytes_repeat_no_request(system_pool, alice):
    job = alice.submit(SLEEPER, "hold = true", "queue")
    token = alice.out("condor_token_fetch").strip()
    is_repeating = False
    with Relay(port_of(system_pool), lambda _, data: data * 2 if is_repeating else data) as relay, \
            TlsConnection(system_pool, "schedd", token, relay.port) as schedd:
        schedd.call("ping")
        is_repeating = True
        schedd.ask("shift-priority", f'Jobs="{job}"\nBy=1\n')
        assert schedd.receive() is None
    assert alice.out("condor_q -af JobPrio") == "1\n"
