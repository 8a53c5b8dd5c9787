"""condor_wait, on logs that the tests write themselves."""

import os
from contextlib import contextmanager

import pytest

from tests.support.waiting import DEADLINE, stays

SUBMITTED = "000 ({}.000) 2026-01-31 12:00:00 Job submitted from host: <127.0.0.1:1>\n...\n".format
STARTED = "001 ({}.000) 01/31 12:00:01 Job executing on host: <127.0.0.1:2>\n...\n".format
ENDED = ("005 ({}.000) 2026-01-31 12:00:02 Job terminated.\n"
         "\t(1) Normal termination (return value 1)\n...\n").format
REMOVED = "009 ({}.000) 2026-01-31 12:00:02 Job was aborted.\n\tvia condor_rm\n...\n".format
HELD = "012 ({}.000) 2026-01-31 12:00:02 Job was held.\n\twhy\n\tCode 1 Subcode 0\n...\n".format

# Cluster 7 is done, and of cluster 8 one job is held.
LOG = (SUBMITTED("007.000") + SUBMITTED("008.000") + SUBMITTED("008.001") + STARTED("007.000")
       + ENDED("007.000") + REMOVED("008.000") + HELD("008.001"))


def append(shell, text, name="job.log"):
    with (shell.dir / name).open("a") as log:
        log.write(text)


@contextmanager
def waiting(shell):
    """condor_wait, once it has read that job 1.0 was submitted."""
    shell.write("job.log", SUBMITTED("001.000"))
    with shell.start(f"condor_wait -status -wait {DEADLINE:.0f} job.log") as process:
        try:
            assert process.stdout.readline() == "1.0.0 submitted\n"
            yield process
        finally:
            process.kill()


def ending(process):
    return process.stdout.read(), process.stderr.read(), process.wait()


@pytest.mark.parametrize("arguments, status, said", [
    ("job.log 7", 0, "All jobs done.\n"),
    ("job.log 8.0", 0, "All jobs done.\n"),
    ("-log job.log 8.0.0", 0, "All jobs done.\n"),
    ("-wait 0 job.log 8", 1, "Time expired.\n"),
    ("--wait 1 job.log", 1, "Time expired.\n"),
    ("-wait 0 job.log -1", 1, "Time expired.\n"),
    ("-num 2 job.log", 0, "Specifed number of jobs (2) done.\n"),
    ("-num 2 -wait 0 job.log 8", 1, "Time expired.\n"),
    ("-event-id 12 job.log", 0, "Got 1 events of id 12\n"),
    ("-event-id:2 12 -wait 0 job.log", 1, "Time expired.\n"),
    ("-all -echo job.log", 0, LOG),
    ("-echo job.log 8.0", 0, SUBMITTED("008.000") + REMOVED("008.000") + "All jobs done.\n"),
    ("-status job.log 8.0", 0, "8.0.0 submitted\n8.0.0 aborted\nAll jobs done.\n"),
    ("-status job.log 7", 0,
     "7.0.0 submitted\n7.0.0 executing on host <127.0.0.1:2>\n7.0.0 completed\nAll jobs done.\n"),
], ids=lambda value: str(value)[:30])
def test_answers(shell, arguments, status, said):
    shell.write("job.log", LOG)
    done = shell.run(f"condor_wait {arguments}")
    assert (done.returncode, done.stdout, done.stderr) == (status, said, "")


@pytest.mark.parametrize("arguments, complaint", [
    ("", "name the file"),
    ("absent.log", "absent.log: No such file"),
    ("empty.log", "does not mention any job"),
    ("job.log 9", "does not mention job 9"),
    ("job.log 7.x", '"7.x" is neither'),
    ("job.log 7 8", "one too many"),
    ("-num 0 job.log", "1 or more"),
    ("-wait soon job.log", "whole number"),
    ("-allevents -num 1 job.log", "cannot be used with"),
    ("-echo:UTC,YAML job.log", '"YAML" is not XML, JSON'),
    ("fifo", "not a regular file"),
    (".", "not a regular file"),
    ("xml.log", "xml.log: line 1: this is not an ad with an EventTypeNumber"),
])
def test_refusals(shell, arguments, complaint):
    shell.write("job.log", LOG)
    shell.write("empty.log")
    shell.write("xml.log", "<c>\n</c>\n")
    os.mkfifo(shell.dir / "fifo")
    shell.account.own(shell.dir / "fifo")
    assert complaint in shell.refusal(f"condor_wait {arguments}")


@pytest.mark.parametrize("form, opening", [("JSON", "{\n"), ("xml", "<c>\n")])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_log_is_read_in_any_form(shell, form, opening, saved):
    shell.write("job.log", LOG)
    converted = shell.out(f"condor_wait -all -echo:{form} job.log")
    assert converted.startswith(opening)
    shell.write("other.log", saved(converted).encode())
    for options in ("-status -wait 0", "-all -echo:JSON", "-num 1"):
        ours, theirs = (shell.run(f"condor_wait {options} {log}.log") for log in ("other", "job"))
        assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, "")


def test_echo_converts_times(shell):
    shell.write("job.log", "099 (001.000.000) 2026-01-31 07:00:00.25 New\n\tmore\n...\n")
    said = shell.out("condor_wait -all -echo:LEGACY,UTC,SUB_SECOND job.log", env={"TZ": "EST5"})
    assert said == "099 (001.000.000) 01/31 12:00:00.250Z New\n\tmore\n...\n"


def test_debug_leaves_standard_output_to_scripts(shell):
    shell.write("job.log", LOG)
    done = shell.run("condor_wait -debug job.log 8.0")
    assert (done.stdout, done.stderr) == ("All jobs done.\n", "8.0.0 submitted\n8.0.0 aborted\n")


def test_each_job_of_a_large_cluster_counts(shell):
    jobs = [f"001.{proc:03}" for proc in range(200)]
    for last in (0, 63, 64, 199):
        others = jobs[:last] + jobs[last + 1:]
        shell.write("job.log", "".join([*map(SUBMITTED, jobs), *map(ENDED, others)]))
        assert shell.run("condor_wait -wait 0 job.log").stdout == "Time expired.\n"
        append(shell, ENDED(jobs[last]))
        assert shell.out("condor_wait -wait 0 job.log") == "All jobs done.\n"


def test_half_an_event_ends_nothing(shell):
    with waiting(shell) as process:
        append(shell, ENDED("001.000")[:-2])
        stays(lambda: process.poll() is None, seconds=0.5)
        append(shell, ".\n")
        assert ending(process) == ("1.0.0 completed\nAll jobs done.\n", "", 0)


def test_a_replaced_log_is_followed(shell):
    with waiting(shell) as process:
        (shell.dir / "job.log").rename(shell.dir / "job.log.old")
        shell.write("next.log", ENDED("001.000")).rename(shell.dir / "job.log")
        assert ending(process) == ("1.0.0 completed\nAll jobs done.\n", "", 0)


def test_an_emptied_log_is_followed_with_a_warning(shell):
    with waiting(shell) as process:
        shell.write("job.log", ENDED("001.000"))
        said, warning, status = ending(process)
        assert (said, status) == ("1.0.0 completed\nAll jobs done.\n", 0)
        assert "job.log was emptied" in warning


def test_damage_is_named_by_its_line_and_passed_over(shell):
    shell.write("job.log", SUBMITTED("001.000") + "a stray line\n" + ENDED("001.000"))
    done = shell.run("condor_wait job.log")
    assert done.returncode == 0 and "job.log: line 3: this is not an event" in done.stderr
