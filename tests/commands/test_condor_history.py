"""condor_history on the files that HTCondor writes."""

import json

import pytest

from tests.commands.sample_ads import NOON, job, long_form

BANNER = '*** Offset = 0 ClusterId = 1 ProcId = 0 Owner = "ana" CompletionDate = 0\n'
JOBS = [
    job(1, 0, 4, CompletionDate=NOON + 100, RemoteWallClockTime=61.0),
    job(1, 1, 4, CompletionDate=NOON + 200, Note="*** not a banner"),
    job(2, 0, 3, EnteredCurrentStatus=NOON + 300, Owner="bo"),
    job(3, 0, 4, CompletionDate=NOON + 400),
]
HISTORY = long_form(*JOBS, end=BANNER)


@pytest.fixture
def history(shell):
    def run(options="", text=HISTORY):
        shell.write("history", text)
        return shell.out(f"condor_history -file history {options}")

    return run


def ids(text):
    return " ".join(line.split()[0] for line in text.splitlines())


def test_table(history):
    assert history("1.0 2").splitlines() == [
        " ID     OWNER          SUBMITTED   RUN_TIME     ST COMPLETED   CMD            ",
        "2.0     bo              1/1  12:00   0+00:00:00 X              /bin/sleep 600 ",
        "1.0     ana             1/1  12:00   0+00:01:01 C   1/1  12:01 /bin/sleep 600 "]


@pytest.mark.parametrize("options, expected", [
    ("", "3.0 2.0 1.1 1.0"),
    ("-forwards", "1.0 1.1 2.0 3.0"),
    ("-forwards -backwards", "3.0 2.0 1.1 1.0"),
    ("-limit 2", "3.0 2.0"),
    ("-match 1 1", "1.1"),
    ("-limit 0", "3.0 2.0 1.1 1.0"),
    ("bo 1.0", "2.0 1.0"),
    ("-constraint 'JobStatus == 4' -scanlimit 3", "3.0 1.1"),
    ("-since 1.1", "3.0 2.0"),
    ("-since 2 ana", "3.0"),
    ("-since 'JobStatus == 3'", "3.0"),
    (f"-completedsince {NOON + 150}", "3.0 2.0 1.1"),
    (f"-completedsince {NOON + 350}", "3.0"),
    ("-sort ProcId -limit 3", "3.0 2.0 1.0"),
])
def test_selection(history, options, expected):
    assert ids(history(f"{options} -af:j Owner")) == expected


def test_json_as_b2luigi_asks_for_it(history):
    options = "-json -attributes ClusterId,JobStatus -match 1"
    assert json.loads(history(f"{options} 2")) == [{"ClusterId": 2, "JobStatus": 3}]
    assert history(f"{options} 99") == "[\n]\n"


def test_json_lines(history):
    lines = history("1 -jsonl -attributes ProcId").splitlines()
    assert [json.loads(line) for line in lines] == [{"ProcId": 1}, {"ProcId": 0}]


@pytest.mark.parametrize("text", [
    HISTORY + "ClusterId = 4\nProcId = 0\nOwner = \"hal",
    HISTORY.rstrip(),
    b"\xef\xbb\xbf" + HISTORY.replace("\n", "\r\n").encode(),
    long_form(*JOBS),
    json.dumps(JOBS),
], ids=["being written", "no final newline", "windows", "no banners", "json"])
def test_files_in_other_states(history, text):
    assert ids(history("-af:j Owner", text)) == "3.0 2.0 1.1 1.0"
    assert ids(history("-forwards -af:j Owner", text)) == "1.0 1.1 2.0 3.0"


def test_an_empty_file_and_a_pipe(shell, history):
    assert history("-af Owner", "") == ""
    assert shell.out("condor_history -file /dev/null -af Owner") == ""
    shell.write("history", HISTORY)
    piped = shell.out(["sh", "-c", "cat history | condor_history -file /dev/stdin -af:j Owner"])
    assert ids(piped) == "3.0 2.0 1.1 1.0"


def test_the_end_of_a_huge_file_is_read_without_the_rest(shell):
    with shell.write("history").open("r+b") as file:
        file.seek(5 << 30)
        file.write(f"\n{BANNER}{HISTORY}".encode())
    assert shell.out("condor_history -file history -limit 1 -af ClusterId") == "3\n"


def test_damage_is_a_failure_with_its_place(shell):
    shell.write("history", HISTORY + "Owner = (\n" + BANNER + HISTORY)
    done = shell.run("condor_history -file history -json")
    assert done.returncode == 1 and not done.stdout.endswith("]\n")
    assert "history" in done.stderr and f"line {HISTORY.count(chr(10)) + 1}" in done.stderr
    assert "nowhere" in shell.refusal("condor_history -file nowhere")


def test_torn_job_hides_no_other(shell):
    shell.write("torn", "".join(f"ClusterId = {n}\nCmd = {cmd}\n*** Offset = 0\n"
                                for n, cmd in enumerate(['"a"', '"bProcId = 0', '"c"'], 1)))
    done = shell.run("condor_history -file torn -af ClusterId")
    assert (done.returncode, done.stdout) == (1, "3\n1\n")
    assert "counting from line 4" in done.stderr and "1 of the jobs in torn" in done.stderr
