"""The forms of output that condor_q, condor_status and condor_history share."""

import fcntl
import json
import pty
import shlex
import struct
import subprocess
import termios

import pytest

from tests.commands.sample_ads import QUEUE, SLOTS, job, long_form


@pytest.fixture
def condor_q(shell):
    shell.write("jobs", long_form(*QUEUE))
    return lambda options: shell.out(f"condor_q -jobads jobs {options}")


@pytest.mark.parametrize("letters, text", [
    ("", "a b 2 undefined\n"),
    (":j", "7.1 a b 2 undefined\n"),
    (":l", "Tag = a b Twice = 2 Missing = undefined\n"),
    (":V", '"a b" 2 undefined\n'),
    (":r", '"a b" 2 * 1 undefined\n'),
    (":,", "a b, 2, undefined\n"),
    (":t", "a b\t2\tundefined\n"),
    (":,t", "a b,\t2,\tundefined\n"),
    (":n", "a b\n 2\n undefined\n"),
    (":jl", "ID = 7.1 Tag = a b Twice = 2 Missing = undefined\n"),
    (":lng", "\nTag = a b\nTwice = 2\nMissing = undefined\n"),
    (":lrng", '\nTag = "a b"\nTwice = 2 * 1\nMissing = undefined\n'),
    (":h", "Tag Twice Missing  \na b 2     undefined\n"),
    (":jh", " ID      Tag Twice Missing  \n   7.1   a b 2     undefined\n"),
])
def test_autoformat(condor_q, letters, text):
    assert condor_q(f"7.1 -af{letters} Tag Twice Missing") == text


def test_options_can_be_cut_short_and_have_two_dashes(condor_q):
    assert condor_q("--const ProcId==1 --autof:t Tag 1+1 -lim 5") == "a b\t2\n"


@pytest.mark.parametrize("options, text", [
    (r"-format '%d.' ClusterId -format '%03d\n' ProcId", "7.001\n"),
    (r"-format '<%s>\t' Tag -format '<%s>' Twice -format '<%.1f>' Twice", "<a b>\t<2 * 1><2.0>"),
    (r"-format 'x %s\n' Missing -format 'y %d\n' Missing -format 'z %d\n' Tag", ""),
    (r"-format '<%4d>' Missing -format '<%v>' Missing", "    <undefined>"),
    (r"-format '%d|' ProcId -af ClusterId", "1| 7\n"),
])
def test_format(condor_q, options, text):
    assert condor_q(f"7.1 {options}") == text


@pytest.mark.parametrize("options, cause", [
    ("-format %n Cpus", "%n is not a conversion"),
    ("-format '%s %s' Name", "only one conversion"),
    ("-format %99999d Cpus", "at most 9999"),
    ("-format %d", "FORMAT and EXPRESSION"),
    ("-af 'Cpus +'", '"Cpus +"'),
    ("-af -long", "followed by an attribute"),
    ("-af:x Cpus", "'x'"),
    ("-long:yaml", '"yaml"'),
    ("-sort '('", "cannot sort"),
    ("-wide:very", '"very"'),
])
def test_mistakes_are_named(shell, options, cause):
    assert cause in shell.refusal(f"condor_status -ads /dev/null {options}")


def test_json_has_its_punctuation_on_lines_of_its_own(condor_q):
    assert condor_q("7.1 7.2 -json -attributes Tag,Twice,Missing") == (
        '[\n{\n  "Tag": "a b",\n  "Twice": "\\/Expr(2 * 1)\\/"\n}\n'
        ',\n{\n  "Tag": "a b",\n  "Twice": "\\/Expr(2 * 2)\\/"\n}\n]\n')


@pytest.mark.parametrize("form", ["-json", "-long", "-af ProcId", "-format %d ProcId"])
def test_an_unknown_job_prints_nothing_and_succeeds(condor_q, form):
    assert condor_q(f"99.0 {form}") == ""


def test_long_and_its_attributes(condor_q):
    assert condor_q("7.1 7.2 -l -attributes Twice,tag") == (
        'Tag = "a b"\nTwice = 2 * 1\n\nTag = "a b"\nTwice = 2 * 2\n\n')
    assert json.loads(condor_q("7.1 -json -af Tag")) == [
        {"ClusterId": 7, "ProcId": 1, "Tag": "a b"}]


@pytest.mark.parametrize("form", ["long", "new", "json", "xml"])
def test_what_is_printed_can_be_read_back(shell, condor_q, form):
    whole = condor_q("-long")
    shell.write("again", condor_q(f"-long:{form}").encode())
    assert "Twice = 2 * 3" in whole
    assert shell.out(f"condor_q -jobads:{form} again -long") == whole
    assert shell.out("condor_q -jobads - -long", stdin=shell.read("again")) == whole


def on_a_terminal(shell, command, columns=0):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb", buffering=0) as output:
        subprocess.run(shlex.split(command), stdout=output, cwd=shell.dir, env=shell.env,
                       check=True, **shell.account.identity())
        output.write(b"$")
        text = b""
        while not text.endswith(b"$"):
            text += shown.read(4096)
    return text[:-1].decode().replace("\r\n", "\n")


def test_values_are_passed_on_to_a_script_but_not_to_a_terminal(shell):
    shell.write("ad", r'[Name = "a\033[2J"]')
    command = r"condor_status -ads ad -format '\033[1m%s' Name"
    assert shell.out(command) == "\x1b[1ma\x1b[2J"
    assert on_a_terminal(shell, command) == "\x1b[1ma\\x1b[2J"
    assert on_a_terminal(shell, "condor_status -ads ad -long") == 'Name = "a\\x1b[2J"\n\n'


def test_tables_fit_a_terminal_unless_they_are_wide(shell):
    def row(options):
        return on_a_terminal(shell, f"condor_q -jobads jobs {options}", 100).splitlines()[4]

    shell.write("jobs", long_form(job(1, 0, Args="x" * 200, JobBatchName="y" * 200)))
    assert len(row("-nobatch")) == 100 and len(row("-nobatch -wide")) > 200
    assert len(row("")) <= 100 and row("").endswith(" 1.0") and "y" * 200 in row("-wide")


def test_attributes_without_whole_ads_are_warned_about(shell):
    assert "-attributes has no" in shell.run("condor_status -ads /dev/null -attributes A").stderr


def test_a_full_disk_is_a_failure(shell, condor_q):
    assert "cannot write" in shell.refusal(["sh", "-c", "condor_q -jobads jobs -l >/dev/full"])


# The command lines of programs that drive HTCondor


def test_parsl(condor_q):
    assert condor_q("7.1 7.3 99.0 -af:jr JobStatus") == "7.1 2\n7.3 5\n"


def test_law(condor_q):
    assert condor_q("7.2 7.3 -af:lng ClusterId ProcId HoldReason -limit 2").split("\n\n") == [
        "\nClusterId = 7\nProcId = 2\nHoldReason = undefined",
        "ClusterId = 7\nProcId = 3\nHoldReason = out of disk\n"]


def test_batchspawner(condor_q):
    formats = '-format "%s, " JobStatus -format "%s" RemoteHost -format "\n" True'
    assert condor_q(f"7.1 12 {formats}") == "2, slot1_1@node2\n1, \n"


def test_ehive(condor_q):
    assert condor_q(r"""12 -format '%d\t' ClusterId -format '%s\t' JobStatus -format '\n' "''" """
                    ) == "12\t1\t\n"


def test_dirac(shell, condor_q):
    options = "-submitter ana -af:j JobStatus HoldReasonCode HoldReason"
    assert condor_q(options).splitlines()[2] == "7.3 5 undefined out of disk"
    assert shell.out(f"condor_history -file jobs -forwards {options}") == condor_q(options)


def test_open_ondemand(shell):
    shell.write("slots", long_form(*SLOTS))
    assert shell.rows("condor_status -ads slots -af Machine TotalSlotCPUs GPUs NumDynamicSlots"
                      " -constraint 'DynamicSlot is undefined'") == [
        ["node2", "4", "undefined", "1"], ["node10", "undefined", "undefined", "undefined"]]
