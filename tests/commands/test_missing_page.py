"""What docs/missing.md says of options and commands is so. Unit tests check its submit commands."""

import re
from pathlib import Path

import pytest

from tests.support.programs import programs

PAGE = (Path(__file__).parents[2] / "docs" / "missing.md").read_text(encoding="utf-8")
ROWS = [(kind, re.findall("`(.*?)`", names))
        for kind, names in re.findall(r"^\| (.*?) \| (.*?) \|", PAGE, re.MULTILINE)]
OPTIONS = {kind.split("`")[1]: names for kind, names in ROWS if kind.startswith("option of ")}


@pytest.mark.parametrize("command", OPTIONS)
def test_each_listed_option_is_refused_by_name(shell, command):
    for option in OPTIONS[command]:
        done = shell.run([command, option])
        assert done.returncode != 0 and option.split(":")[0] in done.stderr, option


def test_no_listed_command_exists():
    listed = {name for kind, names in ROWS if kind == "command" for name in names}
    assert listed and not listed & {path.name for path in programs().iterdir()}
