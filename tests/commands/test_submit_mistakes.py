"""Mistakes in submit files: read as meant, warned about, or refused with file, line and remedy."""

import pytest

from tests.support.dry_run import PROGRAM, configure, dry_run, quiet_run, refusal

CLEAN = PROGRAM + 'arguments = "a $(x)"\nrequest_memory = 2GB\nqueue x in (\n1\n)\n'


@pytest.mark.parametrize("saved", [
    "\ufeff" + CLEAN,
    CLEAN.replace("\n", "\r\n"),
    CLEAN.rstrip(),
    CLEAN.replace(" ", "\u00a0"),
    CLEAN.replace("2GB", "2GiB"),
    CLEAN.replace("2GB", "2 gb"),
], ids=["bom", "crlf", "no-final-newline", "non-breaking-spaces", "gib", "blank-before-unit"])
def test_harmless_forms_are_read_as_meant(shell, saved):
    assert quiet_run(shell, saved.encode()).each_has(Arguments='"a 1"', RequestMemory="2048")


def test_untidy_rows_are_read_as_meant(shell):
    shell.write("rows.csv", "\ufeffa , 1 , x y\r\n\r\n  \r\n,,\r\nb,\u00a02,z".encode())
    run = quiet_run(shell, PROGRAM + '+Row = "$(p)|$(q)|$(r)"\nqueue p, q, r from rows.csv\n')
    assert run.column("Row") == ['"a|1|x y"', '"b|2|z"']


@pytest.mark.parametrize("line, words, attribute, kept", [
    ("outptu = out", "did you mean output?", "Out", '"/dev/null"'),
    ("request_memroy = 2048", "did you mean request_memory?", "Requestmemroy", "2048"),
    ("request_memroy = 2GB", "did you mean request_memory?", "RequestMemory", "128"),
    ("request_cpu = 2", "did you mean request_cpus?", "RequestCpus", "1"),
    ("request_gpu_memory = 2G", "did you mean gpus_minimum_memory?", "RequestGPUs", "undefined"),
    ("output = o.$(proccess)", "did you mean $(Process)?", "Out", '"o."'),
    ("output = out # results", "a line of its own", "Out", '"out # results"'),
    ("n = 3 #size\narguments = $(n)", "a line of its own", "Args", '"3 #size"'),
    ('output = "my out"', "quotes are part of the file's name", "Out", r'"\"my out\""'),
    ("environment = A=1 B=2", 'write environment = "A=1 B=2"', "Environment", "\"A=1' 'B=2\""),
    ("output = ~/out", "write $ENV(HOME)/out", "Out", '"~/out"'),
    ("input = $HOME/in", "write $ENV(HOME)/in", "In", '"$HOME/in"'),
    ("getenv = ture", "did you mean true?", "Environment", '""'),
    ("request_memory = 2 * lots", "lots is no attribute", "RequestMemory", "2 * lots"),
    ("request_disk = MY.Size", "Size is no attribute", "RequestDisk", "MY.Size"),
    ('request_memory = 2 * "1GB"', "evaluates to error", "RequestMemory", '2 * "1GB"'),
    ('accounting_group = "lab"', "quotes become part of the name", "AcctGroup", r'"\"lab\""'),
    ("concurrency_limits = db:0", "db:0 counts as 1", "ConcurrencyLimits", '"db:0"'),
    ("concurrency_limits = db\nuniverse = local", "only jobs that run in slots",
     "ConcurrencyLimits", '"db"'),
    ("walltime = 3", "write +walltime", "walltime", "undefined"),
    ("process = ttbar\narguments = $(process)", "job's own number", "Args", '"0"'),
    ("cluster = north\narguments = $(cluster)", "job's own number", "Args", '"1"'),
    ("RequestCpus = 2\nrequest_cpus = 3", "another line sets request_cpus", "RequestCpus", "3"),
])
def test_doubtful_lines_are_warned_of_and_keep_their_meaning(shell, line, words, attribute, kept):
    run = dry_run(shell, f"{PROGRAM}{line}\nqueue\n")
    [warning] = run.warnings.splitlines()
    assert warning.startswith("WARNING: job.sub, line 2: ") and words in warning
    assert run.column(attribute) == [kept]


@pytest.mark.parametrize("lines, place, words", [
    ("output = out\nqueue 500", "job.sub, line 2", "same output file"),
    ("error = e.$(Step)\nqueue 2 in a b", "job.sub, line 2", "same error file"),
    ("output = o.$(Process)\nqueue 1500\noutput = o\nqueue 2", "job.sub, line 4", "same output"),
    ("output = out\nqueue\nqueue", "job.sub, line 2", "same output file"),
    ("queue\nrequest_cpus = 2", "job.sub, line 3", "after the last queue statement"),
    ("priority = 1\nqueue\npriority = 2", "job.sub, line 4", "after the last queue statement"),
    ("queue matching *.none", "job.sub, line 2", "finds no items"),
    ("queue a, b from (\n1 2\n3\n4\n)", "job.sub, line 4", "no value for $(b)"),
    ("queue from rows", "rows, line 2", "not as a comment"),
    ('queue a, b from (\n"x y",2\n)', "job.sub, line 3", "quotes are part of a value"),
    ("queue a, b from (\n1,2,\n)", "job.sub, line 3", "ends the row is part of $(b)"),
    ("arguments = $(smaple)\nqueue sample in a b", "job.sub, line 2", "did you mean $(sample)?"),
])
def test_doubtful_queues_are_warned_of_once(shell, lines, place, words):
    shell.write("rows", "a\n# b\n")
    [warning] = dry_run(shell, f"{PROGRAM}{lines}\n").warnings.splitlines()
    assert warning.startswith(f"WARNING: {place}: ") and words in warning


@pytest.mark.parametrize("lines", [
    "output = both\nerror = both\nqueue",
    "output = out\ninitialdir = $(d)\nqueue d in / /tmp",
    "output = /dev/null\nerror = $$(Name).err\nlog = shared.log\nqueue 2",
    "output = run#1.out\narguments = \"--tag ' #1'\"\nqueue",
    "arguments = a $(optional_flags) $(size:3)\nqueue",
    "environment = A=two words; B=2\nqueue",
    "arguments = it\u2019s fine\nqueue",
    "request_cpus = TotalSlotCpus\nrequest_memory = MemoryUsage\nqueue",
    "request_cpus = TARGET.Spare\nrequest_memory = 2 * max({MemoryUsage, Memory})\nqueue",
    "request_memory = MY.Size * 2\n+Size = 512\ngetenv = TERM\nqueue",
    "queue unused in a b",
    "queue name, arguments from (\na, \"-x 'y z'\"\n)",
])
def test_correct_files_get_no_warning(shell, lines):
    assert quiet_run(shell, f"{PROGRAM}{lines}\n").jobs


@pytest.mark.parametrize("line, words", [
    ("arguments = \u201ca b\u201d", "curly quotes"),
    ("arguments = -m \u2018a b\u2019", "curly quotes"),
    ("environment = \u201cA=1\u201d", "curly"),
    ("+Project = \u201candes\u201d", "curly quotes"),
    ("+Project = two words", "double quotes"),
    ("request_memory = 1,024", "with no comma"),
    ("request_memory = -1", "cannot be negative"),
    ("request_memory = 2 Gigs", "such as 1024 (MB) or 2GB"),
    ("request_memory = lots", "would never start"),
    ('request_memory = "2GB"', "with no quotes"),
    ('+RequestMemory = "2GB"', "with no quotes"),
    ("request_disk = 10 gigabytes", "such as 1024 (KB) or 2GB"),
    ("request_cpus = all", "a number such as 4"),
    ("request_cpus = 2 # cores", "request_cpus = 2 # cores"),
    ("b = $(a)\na = $(b)\narguments = $(b) $(a)", "cycle"),
    ("universe = vanila", "did you mean vanilla?"),
    ("requirements = Requirements && true", "write $(requirements)"),
    ("kill_sig = SIGNONE", "no such signal"),
    ("initialdir = /bin/true", "Not a directory"),
    ("executable = /tmp", "not a regular file"),
    ("executable = sleep", "PATH is not searched"),
    ("executable = dos.sh", "dos2unix"),
    ("transfer_input_files = a\nshould_transfer_files = no", "contradicts"),
    ("+2x = 1", "no attribute can have this name"),
])
def test_wrong_lines_are_refused(shell, line, words):
    shell.write("dos.sh", b"#!/bin/sh\r\ntrue\r\n", 0o755)
    error = refusal(shell, f"{PROGRAM}{line}\nqueue\n")
    assert error.startswith("ERROR: job.sub, line ") and words in error
    assert "cycle" in words or error.startswith("ERROR: job.sub, line 2: ")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_refused(shell, encoding):
    assert "UTF-8" in refusal(shell, CLEAN.encode(encoding))
    shell.write("rows", "a\n".encode(encoding))
    error = refusal(shell, PROGRAM + "queue from rows\n")
    assert "rows" in error and "UTF-8" in error


def test_misspelt_executable_is_pointed_out(shell):
    error = refusal(shell, "output = o\nexectuable = /bin/true\nqueue\n")
    assert "line 2: exectuable" in error and "did you mean executable?" in error


def test_a_fault_in_the_last_job_refuses_them_all(shell):
    error = refusal(shell, PROGRAM + "request_memory = $(m)\nqueue 3000 m in 1GB 2Gigs\n")
    assert "line 2: request_memory = 2Gigs" in error


def test_crlf_script_can_be_allowed(shell):
    shell.write("dos.sh", b"#!/bin/sh\r\ntrue\r\n", 0o755)
    run = dry_run(shell, "executable = dos.sh\nqueue\n", "-allow-crlf-script")
    assert len(run.jobs) == 1 and "carriage return" in run.warnings


def test_unused_reverses_the_sites_choice(shell):
    text = PROGRAM + "spare = 1\nqueue\n"
    assert dry_run(shell, text, "-unused").warnings == ""
    configure(shell, "WARN_ON_UNUSED_SUBMIT_FILE_MACROS = false")
    assert dry_run(shell, text).warnings == ""
    assert "spare" in dry_run(shell, text, "-unused").warnings


def test_messages_cannot_drive_the_terminal(shell):
    assert "\\x1b[2J" in refusal(shell, PROGRAM + "universe = \x1b[2J\nqueue\n")
