"""classad_eval, whose arguments take effect from left to right."""

import re
from pathlib import Path

import pytest

JOB = {
    "long": "Need = 4\r\nRequirements = TARGET.Cpus >= Need\r\n\r\nNeed = 99\r\n",
    "new": "{\n[ Need = 4; Requirements = TARGET.Cpus >= Need ]\n,\n[ Need = 99 ]\n}\n",
    "json": '[{"Need": 4, "Requirements": "\\/Expr(TARGET.Cpus >= Need)\\/"}]',
}


def test_the_ad_is_shown_when_it_has_changed(shell):
    out = shell.out(["classad_eval", "x = y", "x", "x == 1", "y=7", "x", "-quiet",
                     '[ x = 6; z = "a\\tb" ]', "x", "z"])
    assert out.splitlines() == ["[ x = y ]", "undefined", "undefined", "[ x = y; y = 7 ]", "7",
                                "6", '"a\\tb"']


def test_comparisons_and_negative_numbers_are_expressions(shell):
    out = shell.out(["classad_eval", "-quiet", "a = 1; b = 2", "a =?= 1", "a =!= 1", "a <= b",
                     'strcat("=", b)', "-3 + a", "[c = 5].c"])
    assert out.splitlines() == ["true", "false", "true", '"=2"', "-2", "5"]


@pytest.mark.parametrize("form", JOB)
def test_files_give_my_and_target(shell, form):
    shell.write("job.ad", JOB[form])
    out = shell.out("classad_eval -quiet Old=1 -file job.ad Old MY.Requirements -target-file - "
                    "MY.Requirements TARGET.Cpus", stdin="Cpus = 8\n")
    assert out.split() == ["undefined", "undefined", "true", "8"]


@pytest.mark.parametrize("words, status, message", [
    (["1 +"], 1, "cannot read '1 +': expected a value"),
    (["x = 2 GB"], 1, "expected `;` or `]` at `GB"),
    (["-file", "bad.ad"], 1, "bad.ad, line 2"),
    (["-file", "empty.ad"], 1, "empty.ad holds no ad"),
    (["-file", "absent.ad"], 1, "cannot open absent.ad"),
    (["-file"], 255, "-file"),
    (["-bogus"], 255, "-bogus"),
])
def test_mistakes_are_named(shell, words, status, message):
    shell.write("bad.ad", "A = 1\nB = (\n")
    shell.write("empty.ad", "")
    done = shell.run(["classad_eval", *words])
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_the_manual_lists_every_function_and_no_other():
    root = Path(__file__).parents[2]
    sources = "".join(path.read_text() for path in root.glob("lib/classad/function_*.c"))
    section = (root / "docs/classads.md").read_text().split("## Functions")[1].split("\n## ")[0]
    rows = "".join(line for line in section.splitlines() if line.startswith("|"))
    declared = re.findall(r'\{ "(\w+)", "[^"]*", \.apply', sources)
    assert "strcat" in declared
    assert sorted(re.findall(r"`(\w+)`", rows)) == sorted(declared)
