"""condor_ssh_to_job and condor_submit -interactive."""

import filecmp
import random
import signal
import socket
from pathlib import Path

import pytest

from tests.support.containers import MARKER, find_program, make_image, runtime_config
from tests.support.pool import ExecuteHost
from tests.support.processes import Process
from tests.support.terminal import Terminal, piped
from tests.support.user import HELD, REMOVED, SANDBOXED, SLEEPER, SUSPENDED, Ev
from tests.support.waiting import eventually
from tests.support.web import WebServer

SSHD = find_program("sshd")
POOL_CONFIG = (runtime_config("bwrap") or "") + f"""
SSH_TO_JOB_SSHD = {SSHD}
ENABLE_SSH_TO_JOB = TARGET.Closed =!= "here"
SCHEDD_ENABLE_SSH_TO_JOB = Closed =!= "there"
JOB_RENICE_INCREMENT = 3
MASTER_BACKOFF_CONSTANT = 0
MASTER_BACKOFF_FACTOR = 0
"""

needs_openssh = pytest.mark.skipif(not SSHD or not find_program("ssh"), reason="needs OpenSSH")


def start_job(user, *lines):
    user.script("job.sh", "echo $$ > pid; until [ -e stop ]; do sleep 0.1; done")
    job = user.submit(SANDBOXED, "environment = COLOUR=teal", *lines, "queue")
    user.out(f"condor_ssh_to_job -auto-retry {job} 'until [ -s pid ]; do sleep 0.02; done'")
    return job


def image_for(user):
    if eventually(lambda: {"true", "false"} & set(user.out("condor_status -af HasContainer")
                                                  .split())) == {"false"}:
        pytest.skip("needs bubblewrap, and user namespaces")
    return f"container_image = {make_image(user.dir / 'image')}\ntransfer_container = false"


def test_command_runs_in_the_jobs_folder_and_environment(user):
    job = start_job(user)
    done = user.run(f"condor_ssh_to_job {job}.0 cat - pid ';' 'echo $_CONDOR_JOB_PIDS $COLOUR "
                    "$SHELL; nice; ls /proc/self/fd >&2; exit 7'", "typed\n",
                    {"SHELL": "/bin/bash"})
    typed, pid, *rest = done.stdout.splitlines()
    assert (typed, rest[0], done.returncode) == ("typed", f"{pid} teal /bin/bash", 7)
    assert int(rest[1]) >= 3 and done.stderr.split() == ["0", "1", "2", "3"]
    assert user.out(f"condor_ssh_to_job -shells /no/zsh,dash {job}", "echo $SHELL") == "dash\n"
    assert user.run(f"condor_ssh_to_job {job} 'kill $$'").returncode == 128 + signal.SIGTERM
    done = user.run(f"condor_ssh_to_job {job} 'echo visited > note; touch stop; sleep 600'")
    assert done.returncode == 1 and "the job " in done.stderr
    assert user.finishes(job)["ExitCode"] == 0 and user.read("note") == "visited\n"
    assert not list(user.dir.glob(".condor_*"))


def test_bytes_pass_both_ways_unharmed_while_the_schedd_is_killed(user):
    job = start_job(user)
    user.write("data", random.Random(1).randbytes(6 << 20))
    user.script("send.sh", f"""
        {{ head -c 3000000 data; until [ -e go ]; do sleep 0.02; done; tail -c +3000001 data; }} |
        condor_ssh_to_job {job} cat > copy
    """)
    with piped(user, "./send.sh") as sender:
        eventually(lambda: user.exists("copy") and (user.dir / "copy").stat().st_size > 0)
        user.pool.daemon("condor_schedd").kill()
        user.write("go")
        assert (sender.communicate(), sender.returncode) == (("", ""), 0)
    assert filecmp.cmp(user.dir / "copy", user.dir / "data", shallow=False)


@pytest.mark.parametrize("options", ["", pytest.param("-ssh ssh", marks=needs_openssh)])
@pytest.mark.parametrize("is_contained", [False, True])
def test_shell_has_a_terminal_that_follows_the_users(user, options, is_contained):
    job = start_job(user, image_for(user) if is_contained else "")
    with Terminal(user, f"condor_ssh_to_job {options} {job}", columns=90, rows=30) as terminal:
        eventually(lambda: not terminal.echoes())
        terminal.type(f"stty size; echo $TERM $COLOUR; cat {MARKER} || echo no image\r")
        terminal.shows("xterm teal$")
        terminal.shows("30 90$")
        terminal.shows("^first$" if is_contained else "^no image$")
        terminal.resize(120, 40)
        terminal.type("until [ \"$(stty size)\" = '40 120' ]; do sleep 0.02; done; "
                      "sh -c 'echo as$COLOUR; exec sleep 600'\r")
        terminal.shows("asteal$")
        terminal.type("\x03")
        terminal.shows(r"\^C")
        terminal.type("exit 3\r")
        assert terminal.status() == 3 and terminal.echoes()


def test_session_ends_with_its_job_and_its_program_with_the_session(user):
    job = start_job(user)
    command = f"condor_ssh_to_job {job} 'echo $$; exec sleep 600'"
    with piped(user, command) as visitor:
        program = Process.find(int(visitor.stdout.readline()))
        visitor.terminate()
        assert visitor.wait() == 128 + signal.SIGTERM
        eventually(lambda: not program.is_alive())
    with piped(user, command) as visitor:
        program = Process.find(int(visitor.stdout.readline()))
        user.out(f"condor_suspend {job}")
        user.reaches(job, SUSPENDED)
        assert "it is suspended" in user.refusal(f"condor_ssh_to_job {job} true")
        user.out(f"condor_rm {job}")
        assert visitor.wait() == 1 and "the job " in visitor.stderr.read()
        eventually(lambda: not program.is_alive())


def test_visitor_in_a_system_pool_is_the_owner_in_the_jobs_cgroup_and_mounts(alice, bob):
    job = start_job(alice, "request_memory = 128")
    facts = "cd /proc/{0}; cat cgroup; readlink ns/mnt; grep -E '^([UG]id|Groups|Cap)' status"
    own, jobs = (alice.out(["condor_ssh_to_job", str(job), facts.format(pid)])
                 for pid in ("self", "$_CONDOR_JOB_PIDS"))
    assert own == jobs and f"Uid:\t{alice.account.uid}\t" in own
    assert str(Path("/proc/self/ns/mnt").readlink()) not in own
    for other in (bob, alice.pool.admin):
        assert "only its owner may enter it" in other.refusal(f"condor_ssh_to_job {job} true")
    if alice.out("condor_status -af CgroupEnforced").split()[0] == "true":
        assert alice.run(f"condor_ssh_to_job {job} 'head -c 500M /dev/zero | tail'").returncode
        assert alice.reaches(job, HELD)["HoldReasonCode"] == 34


@needs_openssh
@pytest.mark.parametrize("is_contained", [False, True])
def test_scp_and_sftp_copy_files_and_ssh_makes_a_tunnel(alice, is_contained):
    job = start_job(alice, image_for(alice) if is_contained else "")
    alice.env["TMPDIR"] = str(alice.mkdir("my keys"))
    alice.write("data", random.Random(2).randbytes(1 << 20))
    alice.out(f"condor_ssh_to_job -ssh scp {job} data remote:there")
    alice.out(f"condor_ssh_to_job -ssh 'sftp -b -' -keygen-options '-t ecdsa' {job}",
              "get there back\n")
    assert (alice.dir / "back").read_bytes() == (alice.dir / "data").read_bytes()
    with WebServer() as notebook:
        notebook.files["/"] = b"a notebook"
        door = alice.dir / "door"
        forward = f"-L {door}:127.0.0.1:{notebook.server_address[1]}"
        with (piped(alice, f"condor_ssh_to_job {job} {forward} 'ls there; cat; exit 4'") as tunnel,
              socket.socket(socket.AF_UNIX) as browser):
            assert tunnel.stdout.readline() == "there\n"
            browser.connect(str(door))
            browser.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert browser.makefile("rb").read().endswith(b"a notebook")
            browser.close()
            assert (tunnel.communicate(), tunnel.returncode) == (("", ""), 4)
    assert not list((alice.dir / "my keys").iterdir())


def test_what_stands_in_the_way_is_named(user):
    def refusal(job, options=""):
        return user.refusal(f"condor_ssh_to_job {options} {job} true")

    idle = user.submit(SLEEPER, "requirements = false", "queue")
    assert "it is idle; -auto-retry waits" in refusal(idle)
    held = user.submit(SLEEPER, "hold = true", "queue")
    assert "on hold" in refusal(held, "-auto-retry")
    assert "not in the queue" in refusal(idle + 99, "-auto-retry")
    for place, knob in [("here", "(ENABLE_SSH_TO_JOB)"), ("there", "(SCHEDD_ENABLE_SSH_TO_JOB)")]:
        assert knob in refusal(user.submit(SLEEPER, f'+Closed = "{place}"', "queue"), "-auto-retry")
    assert "is not a job" in refusal("me")
    assert "name a job" in user.refusal("condor_ssh_to_job")


def test_auto_retry_waits_for_a_job_on_another_host_by_way_of_tcp(user, running):
    job = user.submit(SLEEPER, 'requirements = regexp("far", Name)', "queue")
    address = user.out("condor_status -schedd -af MyAddress").strip()
    with piped(user, f"condor_ssh_to_job -address '{address}' -auto-retry {job} "
                     "'echo $WRAPPED $_CONDOR_SCRATCH_DIR'") as visitor:
        assert "Waiting for job to start" in visitor.stderr.readline()
        wrapper = user.script("wrapper", 'WRAPPED=yes exec "$@"')
        far = running(ExecuteHost(user.pool, "far",
                                  f"SSH_TO_JOB_SSHD = /nonexistent\nUSER_JOB_WRAPPER = {wrapper}"))
        assert visitor.stdout.read().startswith(f"yes {far.dir}") and visitor.wait() == 0
    assert "has no sshd" in user.refusal(f"condor_ssh_to_job -ssh sftp {job}")
    user.empty_the_queue()


@pytest.mark.parametrize("is_contained", [False, True])
def test_interactive_job_is_a_shell_with_the_jobs_inputs_and_outputs(user, is_contained):
    user.script("job.sh", "echo ran > result")
    user.write("data", "given\n")
    user.write("job.sub", "\n".join([SANDBOXED, image_for(user) if is_contained else "",
                                     "log = job.log", "transfer_input_files = data", "queue 3\n"]))
    done = user.run("condor_submit -i job.sub", f"cat data {MARKER} > made; ls job.sh; exit 5")
    assert "1 job(s) submitted" in done.stdout and done.stdout.endswith("job.sh\n")
    assert done.returncode == 5 and "only the first job" in done.stderr
    ad = user.finishes(user.events()[0].cluster)
    assert (ad["ExitCode"], ad["InteractiveJob"], user.exists("result")) == (0, True, False)
    assert user.read("made") == "given\n" + "first\n" * is_contained


def test_interactive_job_needs_no_file_and_is_removed_if_its_wait_is_interrupted(user):
    assert user.out("condor_submit -i request_cpus=2", "echo $OMP_NUM_THREADS").endswith("\n2\n")
    assert user.out("condor_submit -interactive", "echo here").endswith("\nhere\n")
    with piped(user, "condor_submit -i requirements=false log=job.log") as waiter:
        assert "Waiting for job to start" in waiter.stderr.readline()
        waiter.send_signal(signal.SIGINT)
        assert waiter.wait() == 128 + signal.SIGINT
    job = user.events()[0].cluster
    assert user.finishes(job)["JobStatus"] == REMOVED
    assert "interrupted" in user.logs(job, Ev.ABORTED).text
