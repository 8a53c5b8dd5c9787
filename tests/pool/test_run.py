"""condor_run."""

import contextlib
import os
import signal
import subprocess

import pytest

from tests.support.terminal import Terminal, piped
from tests.support.user import RUNNING
from tests.support.waiting import DEADLINE, eventually

TROUBLE = 125
UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture(autouse=True)
def leaves_nothing_behind(user):
    folder = user.mkdir(user.dir.with_name(f"{user.dir.name} $(tmp)"))
    user.env["TMPDIR"] = str(folder)
    yield
    assert os.listdir(folder) == [] and not user.statuses()


@contextlib.contextmanager
def started(user, script, *options):
    """Once the script has printed "up"."""
    with piped(user, ["condor_run", "-no-stdin", *options, "--", "sh", "-c", script]) as process:
        assert process.stdout.readline() == "up\n"
        yield process


def outcome(done):
    return done.returncode, done.stdout, done.stderr


def ending(process):
    return process.wait(DEADLINE), process.stdout.read(), process.stderr.read()


def test_arguments_folder_environment_and_input_are_as_here(user):
    words = ["a b", "", "it's", '"', "''", "$(x)", "$$(Name)", "$$$([1])", "two\nlines\r", "\\",
             "-cpus", "--", "\udcff\t\x1b", "queue 2", "#"]
    user.dir = user.mkdir("odd $$(Name), 'folder'")
    user.script("bin/show", """printf '<%s>' "$@" "$PWD" "$ODD" "$OMP_NUM_THREADS" "$(ls -A)"
        grep '^RequestMemory ' "$_CONDOR_JOB_AD"; cat; echo trouble >&2; exit 7""")
    with piped(user, ["condor_run", "-cpus", "3", "-memory", "2GB", "--", "show", *words],
               {"ODD": "x 'y'\n$$(z)", "PATH": f"bin:{user.env['PATH']}"}) as process:
        process.stdin.write("in\0put")
        process.stdin.close()
        said = process.stdout.buffer.read().decode(errors="surrogateescape")
        assert ending(process) == (7, "", "trouble\n")
    shown = [*words, user.dir, "x 'y'\n$$(z)", 3, "bin"]
    assert said == "".join(f"<{word}>" for word in shown) + "RequestMemory = 2048\nin\0put"


def test_file_as_input_is_passed_from_where_it_stands_and_not_consumed(user):
    user.write("list", "a\nb\nc\n")
    assert user.out(["sh", "-c", "{ read x; condor_run -- cat; cat; } <list"]) == "b\nc\nb\nc\n"


def test_output_streams_across_a_schedds_death_and_a_signal_is_returned(user):
    with started(user, f"echo up; {UNTIL_GO}; seq 200000; kill -USR1 $$") as process:
        user.pool.daemon("condor_schedd").kill()
        user.write("go")
        assert process.stdout.read() == "".join(f"{number}\n" for number in range(1, 200001))
        assert process.wait(DEADLINE) == -signal.SIGUSR1


def test_stream_that_the_command_begins_again_is_shown_from_its_start(user):
    with started(user, f"echo up; {UNTIL_GO}; echo a longer line >/dev/stdout") as process:
        user.write("go")
        assert ending(process) == (0, "a longer line\n", "")


def test_ctrl_c_removes_the_job_whose_last_words_still_come(user):
    script = "trap 'echo bye; exit' TERM; echo up; sleep 600 & wait"
    with Terminal(user, ["condor_run", "--", "sh", "-c", script]) as terminal:
        terminal.shows("up")
        terminal.type("\x03")
        assert terminal.status() == -signal.SIGINT and terminal.lines() == ["up", "^Cbye"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_signal_removes_the_job(user, number):
    with started(user, "echo up; exec sleep 600") as process:
        process.send_signal(number)
        assert ending(process) == (-number, "", "")
    if number == signal.SIGKILL:
        eventually(lambda: not user.statuses() and not os.listdir(user.env["TMPDIR"]))


def test_closed_pipe_removes_the_job(user):
    with started(user, "while echo up; do sleep 0.05; done") as process:
        process.stdout.close()
        assert (process.wait(DEADLINE), process.stderr.read()) == (-signal.SIGPIPE, "")


def test_signal_is_heard_while_nobody_reads_the_output(user):
    with started(user, "echo up; seq 300000; exec sleep 600") as process:
        eventually(lambda: "pipe_write" in open(f"/proc/{process.pid}/wchan").read())
        process.terminate()
        assert process.wait(DEADLINE) == -signal.SIGTERM


@pytest.mark.parametrize("command, cause", [
    ("condor_vacate_job", "is not run twice"), ("condor_rm", "was removed: via condor_rm"),
    ("condor_hold", "was held, and is being removed")])
def test_run_that_is_cut_short_fails_with_the_cause(user, command, cause):
    with started(user, "echo up; exec sleep 600") as process:
        user.out(f"{command} {user.queue()[0]['ClusterId']}")
        status, more, said = ending(process)
    assert (status, more) == (TROUBLE, "") and cause in said


def test_hold_before_the_start_is_explained_and_waited_out(user):
    with piped(user, "condor_run -no-stdin -a hold=true -- echo ran") as process:
        try:
            assert "is held: submitted on hold" in process.stderr.readline()
        finally:
            user.out("condor_release -all")
        assert ending(process)[:2] == (0, "ran\n")


def test_start_that_is_only_slow_adds_nothing_to_standard_error(user):
    negotiator = user.pool.daemon("condor_negotiator")
    negotiator.kill(signal.SIGSTOP)
    with piped(user, "condor_run -no-stdin -- echo ran") as process:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(3.5)
        finally:
            negotiator.kill(signal.SIGCONT)
        status, output, said = ending(process)
    assert (status, output) == (0, "ran\n") and "in a moment" not in said


def test_without_a_shared_file_system_it_says_so_and_a_sandbox_works(user):
    elsewhere = {"_CONDOR_FILESYSTEM_DOMAIN": "elsewhere"}
    user.write("data/in $(x)", "hello\n")
    user.script("copy", 'cp data/* out; test "$PWD" != "$1"')
    with piped(user, "condor_run -no-stdin -- true", elsewhere) as waiting:
        try:
            user.out(["condor_run", "-send", "data/in $(x)", "./copy", str(user.dir)],
                     env=elsewhere)
            assert "FileSystemDomain" in waiting.stderr.readline()
            assert "-sandbox" in waiting.stderr.readline()
        finally:
            waiting.terminate()
        assert waiting.wait(DEADLINE) == -signal.SIGTERM
    assert user.read("out") == "hello\n"


def test_htcondors_form_takes_a_shell_line_and_may_run_again(user):
    line = 'echo "$0" | tr a-z A-Z; [ -e ran ] && exit 3; touch ran; exec sleep 600'
    with piped(user, ["condor_run", "-getenv", "-a", "+Mark = 1", line],
               {"SHELL": "/bin/bash", "CONDOR_REQUIREMENTS": "(Cpus > 0)"}) as process:
        eventually(lambda: user.exists("ran"))
        job = user.reaches("-constraint Mark", RUNNING)
        user.out(f"condor_vacate_job {job['ClusterId']}")
        assert ending(process) == (3, "/BIN/BASH\n", "")
    assert "Cpus > 0" in job["Requirements"]
    assert outcome(user.run("condor_run -u local pwd")) == (0, f"{user.dir}\n", "")


@pytest.mark.parametrize("arguments, status, cause", [
    ("-- absent", 127, "absent: command not found"),
    ("-- ./plain", 126, "Permission denied"),
    ("-- ./headless", TROUBLE, "a script needs a #! line"),
    ("-memory lots -- true", TROUBLE, "request_memory = lots"),
    ("-send a,b -- true", TROUBLE, "comma"),
    ("-cpus 2 --", TROUBLE, "name a command"),
])
def test_what_cannot_run_is_explained(user, arguments, status, cause):
    user.write("plain")
    user.write("headless", "true\n", 0o755)
    done = user.run(f"condor_run {arguments}")
    assert (done.returncode, done.stdout) == (status, "") and cause in done.stderr


def test_site_that_forbids_getenv_is_obeyed(user):
    done = user.run("condor_run -- printenv SECRET",
                    env={"SECRET": "x", "_CONDOR_SUBMIT_ALLOW_GETENV": "false"})
    assert (done.returncode, done.stdout) == (1, "") and "SUBMIT_ALLOW_GETENV" in done.stderr
