"""condor_watch_q, on logs that the tests write themselves."""

import pytest

from tests.commands.test_condor_wait import ENDED, HELD, LOG, SUBMITTED, append
from tests.support.terminal import piped

WATCH = "condor_watch_q -interval 0.01 -no-updated-at -files job.log"
EVICTED = "004 ({}.000) 2026-01-31 12:00:02 Job was evicted.\n...\n".format
FACTORY = "035 (009.-01.000) 2026-01-31 12:00:00 Cluster submitted from host: <127.0.0.1:1>\n...\n"
FACTORY_GONE = "036 (009.-01.000) 2026-01-31 12:00:03 Cluster removed\n...\n"


def test_whole_frame_in_a_pipe(shell):
    shell.write("job.log", LOG + EVICTED("008.001"))
    done = shell.run(f"{WATCH} -exit all,done -exit any,held,3")
    *frame, last = done.stdout.splitlines()
    assert frame == [
        "BATCH  DONE  FAIL  RM  HELD  RUN  IDLE  TOTAL     RATE    LEFT  ID",
        "ID: 7     -     1   -     -    -     -      1        -       -   7  [!!!!!!!!!!]",
        "ID: 8     -     -   1     1    -     -      2        -       -   8  [!!!!!!!!!!]",
        "",
        f"[{'!' * 50}] 66%",
        "Total: 3 jobs; 1 failed, 1 removed, 1 held"]
    assert done.returncode == 3 and last.startswith('Exiting with code 3 because of condition "any')


@pytest.mark.parametrize("options, has, lacks", [
    ("-summary-type percentages", "33.33% failed", "1 failed"),
    ("-no-table -no-progress", "Total", "["),
    ("-no-summary -color", "\x1b[31m", "Total"),
    ("-no-display-exited -exited-row-decay 0s", "ID: 8", "ID: 7"),
    ("-no-display-exited -exited-row-decay 1h -decay-start-at-read", "ID: 7", "\x1b"),
    ("-files ./job.log -larger-than 8 -groupby log -abbreviate", "./job.log", "failed"),
])
def test_display_options(shell, options, has, lacks):
    shell.write("job.log", LOG)
    said = shell.out(f"{WATCH} -exit any,held {options}")
    assert has in said and lacks not in said


def test_growing_log_is_followed_until_its_factory_has_gone(shell):
    shell.write("job.log", FACTORY + SUBMITTED("009.000") + ENDED("009.000"))
    with piped(shell, f"{WATCH} -wait -no-table -no-progress") as watch:
        assert watch.stdout.readline() == "Total: 1 job; 1 failed\n"
        append(shell, "noise\n" + HELD("009.001"))
        assert any("1 held" in line for line in watch.stdout)
        append(shell, ENDED("009.001") + FACTORY_GONE)
        assert watch.stdout.read().endswith("Total: 2 jobs; 2 failed\n") and watch.wait() == 1
        assert "job.log" in watch.stderr.read()


@pytest.mark.parametrize("arguments, cause", [
    ("-exit all", "such as all,done"), ("-exit all,done,256", "from 0 to 255"),
    ("-exit some,done", "all, any or none"), ("-clusters 7.0", "whole cluster"),
    ("-interval nan", "seconds"), ("-exited-row-decay 3x", "units"),
    ("7 -larger-than 3", "-larger-than"), ("-files absent", "absent"), ("", "cannot reach")])
def test_mistakes_are_named(shell, arguments, cause):
    assert cause in shell.refusal(f"condor_watch_q {arguments}")
