"""The tests' own machinery notices what it is there to notice."""

import re
import subprocess

import pytest

from tests.run import Count, run_unit_tests
from tests.support.pool import faults_in
from tests.support.programs import (CHECKOUT, reports_folder, sanitizer_environment,
                                    take_sanitizer_reports)

PASSES = "echo '[ RUN      ] a'; echo '[       OK ] a'"


@pytest.mark.parametrize("script, count", [
    (PASSES, Count(1, 0)),
    (f"{PASSES}; echo '[ RUN      ] b'; echo '[  FAILED  ] b'; exit 1", Count(1, 1)),
    (f"{PASSES}; echo '[ RUN      ] b'; kill -KILL $$", Count(1, 1)),
    (f"{PASSES}; echo '[ RUN      ] b'; echo '[  SKIPPED ] 1 test(s), listed'", Count(1, 0, 1)),
    (f"{PASSES}; echo 'a leak, found at exit'; exit 23", Count(1, 1)),
    ("true", Count(0, 1)),
], ids=["passes", "fails", "crashes", "skips", "leaks", "tests nothing"])
def test_count_of_a_unit_test_program(tmp_path, script, count):
    program = tmp_path / "test"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    assert run_unit_tests(program) == count


@pytest.mark.parametrize("body, word, flags", [
    ("for (int i = 0; i < 9; i++) { char *volatile lost = malloc(9); } return 0;", "leak", []),
    ("return 2147483647 + argc;", "overflow", []),
    ("return 2147483647 + argc;", "ILL", ["-fsanitize-undefined-trap-on-error"]),
], ids=["leak", "undefined behaviour", "trap"])
def test_sanitizer_report_of_a_silenced_program_is_caught(tmp_path, body, word, flags):
    source = f"#include <stdlib.h>\nint main(int argc, char **argv) {{ {body} }}"
    subprocess.run(["cc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *flags,
                    "-xc", "-"],
                   input=source, text=True, cwd=tmp_path, check=True)
    subprocess.run(tmp_path / "a.out", env=sanitizer_environment(), stderr=subprocess.DEVNULL)
    [report] = take_sanitizer_reports()
    assert word in report


def test_leak_check_that_was_cut_short_is_no_finding():
    (reports_folder() / "report.7").write_text("==8==Unable to get registers from thread 7.\n")
    (reports_folder() / "report.9").write_text("")
    assert take_sanitizer_reports() == []


def test_fault_in_a_daemons_log_is_caught(tmp_path):
    (tmp_path / "MasterLog").write_text("all is well\n")
    (tmp_path / "SchedLog").write_text("all is well\n12:00 internal error: x > 0\n")
    assert faults_in(tmp_path) == ["SchedLog: 12:00 internal error: x > 0\n"]


def test_each_test_file_that_the_manual_names_exists():
    named = {name for page in (CHECKOUT / "docs").glob("*.md")
             for name in re.findall(r"\btest_\w+\.(?:py|c)\b", page.read_text(encoding="utf-8"))}
    assert named and not named - {path.name for path in (CHECKOUT / "tests").rglob("test_*")}
