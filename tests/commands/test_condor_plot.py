"""condor_plot on logs. tests/pool/test_pictures.py has it on a pool, and in a browser."""

import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support.logs import Run, log_of

RUNS = [Run("fast.example.org", 0, 360), Run("fast.example.org", 360, 120, code=1),
        Run("slow.example.org", 60, 1080)]


@pytest.fixture(autouse=True)
def log(shell):
    shell.write("job.log", log_of(RUNS))


def test_the_text(shell):
    assert shell.out("condor_plot -width 60 job.log") == """\
job.log
3 jobs on 2 hosts, at most 2 at once: 2 succeeded, 1 failed
Elapsed: 19 min from 2026-01-31 12:00:00 UTC
Wait: median 1 min, longest 6 min
Run: median 6 min, longest 18 min

Timeline by host
fast
  7.0    ############                           6 min
  7.1    ............xxxx                       2 min
slow
  7.2    ..#################################### 18 min
         |0 s                |10 min
# running  x ran and failed  . queued

Jobs over time
           ##############                       2
           ##############
         ######################################
running  ######################################
         ##                                     2
waiting  ############
         |0 s                |10 min

Run times
under 4 min        xxxxxxxxxxxxxxxxxxxxxxxxxxxx 1
under 6 min
under 8 min        ############################ 1
under 10 min
under 12 min
under 14 min
under 16 min
under 18 min
under 20 min       ############################ 1

Slowest hosts, by their median run
slow     18 min       1 job
fast     4 min        2 jobs
"""


def test_every_form_of_a_log_gives_the_same(shell):
    plain = shell.out("condor_plot -title T job.log")
    shell.write("windows.log", b"\xef\xbb\xbf" + log_of(RUNS).replace(b"\n", b"\r\n"))
    shell.write("pasted.log", log_of(RUNS).replace(b"\n", b"  \n").rstrip())
    shell.write("json.log", shell.out("condor_wait -all -echo:JSON job.log"))
    shell.write("flow.dag", "JOB A a.sub\n")
    shell.write("flow.dag.nodes.log", log_of(RUNS))
    shell.write("shared.log", log_of(RUNS) + log_of(RUNS, cluster=8))
    for operands in "windows.log", "pasted.log", "json.log", "flow.dag", "shared.log 7":
        assert shell.out(f"condor_plot -title T {operands}") == plain
    assert shell.out("condor_plot -title T -", stdin=shell.read("job.log")) == plain


def test_a_failure_shows_however_brief_it_is(shell):
    def transfer(time, words):
        return f"040 (007.001.000) 2026-01-31 {time} {words} files\n...\n".encode()

    log = log_of([Run("a", 0, 7200), Run("a", 1200, 1, code=1)])
    start = log.index(b"001 (007.001")
    shell.write("brief.log",
                log[:start] + transfer("12:10:00", "Started transferring input") + log[start:])
    assert re.search(r"^  7\.1 +\.+>+x ", shell.out("condor_plot brief.log"), re.MULTILINE)
    picture = ElementTree.fromstring(shell.out("condor_plot -svg brief.log"))
    marks = picture.findall(".//{*}g[@class='job']/{*}rect[@class='failing']")
    assert [mark.get("width") for mark in marks] == ["4"]


def test_a_failure_does_not_hide_the_successes_of_a_small_bar(shell):
    runs = [Run("a", 0, 60)] * 500 + [Run("a", 0, 600, code=code) for code in (0, 0, 1)]
    shell.write("tail.log", log_of(runs))
    picture = ElementTree.fromstring(shell.out("condor_plot -svg tail.log"))
    whole, failed = picture.findall(".//{*}g[@class='bin']")[-1].findall("{*}rect")
    assert float(whole.get("height")) > float(failed.get("height")) > 0


def on_a_terminal(shell, command, **env):
    screen, terminal = os.openpty()
    subprocess.run(command.split(), cwd=shell.dir, env=shell.env | {"TERM": "xterm"} | env,
                   stdout=terminal, check=True, **shell.account.identity())
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    return shown[:-1].decode().replace("\r\n", "\n")


def test_colour_is_for_terminals_and_names_cannot_add_any(shell):
    shell.write("odd.log", log_of([Run("h\x1b[2J", 0, 9, node="\x1b]0;x\x07\x9b\udcff")]))
    piped = shell.out("condor_plot odd.log")
    coloured = on_a_terminal(shell, "condor_plot odd.log")
    assert r"h\x1b[2J" in piped and r"\x1b]0;x\x07\xc2\x9b\xff" in piped and piped.isascii()
    assert "\x1b" not in piped and "\x1b[0;34m#" in coloured
    assert re.sub(r"\x1b\[[0-9;]+m", "", coloured).split() == piped.split()
    assert on_a_terminal(shell, "condor_plot odd.log", NO_COLOR="1") == piped
    assert "█" in shell.out("condor_plot odd.log", env={"LANG": "C.UTF-8"})


def test_a_file_s_ending_chooses_the_form(shell):
    assert shell.out("condor_plot job.log -o a.SVG") == ""
    assert shell.read("a.SVG") == shell.out("condor_plot job.log -svg")
    assert ElementTree.parse(shell.dir / "a.SVG").getroot().tag.endswith("}svg")
    shell.out("condor_plot job.log -o a.txt -html")
    assert shell.read("a.txt").startswith("<!DOCTYPE html>")


def test_damage_is_reported_a_few_times(shell):
    shell.write("torn.log", log_of(RUNS).replace(b"...\n", b"...\nnoise\n"))
    done = shell.run("condor_plot torn.log")
    assert done.returncode == 0 and "2 succeeded, 1 failed" in done.stdout
    assert len(done.stderr.splitlines()) == 6 and "4 more parts of torn.log" in done.stderr


@pytest.mark.parametrize("arguments, words", [
    ("", "name a cluster"),
    ("missing.log", "cannot read the job log missing.log"),
    ("../condor_config", "has no events"),
    ("job.log 8", "no such job is logged"),
    ("job.log -o a.png", "cannot tell what a.png is to hold"),
    ("job.log -text -o ./job.log", "would overwrite the log"),
    ("job.log -o nowhere/a.svg", "cannot write nowhere/a.svg"),
    ("job.log -svg -html", "only one of"),
    ("job.log -svg -width 80", "-width is for text"),
    ("job.log -width 10", "from 50 to 1000"),
    ("job.log -name other", "leave out -name"),
    ("7", "schedd"),
])
def test_refusals(shell, arguments, words):
    assert words in shell.refusal(f"condor_plot {arguments}")
