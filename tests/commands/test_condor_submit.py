"""condor_submit's command line, the site's knobs, and the ads that it makes."""

import os
import pty
import re
import subprocess
import time

import pytest

from tests.conformance.runner import read_jobs, split_words, value_of
from tests.support.dry_run import PROGRAM, configure, dry_run, quiet_run, refusal

SHARED = "(TARGET.FileSystemDomain == MY.FileSystemDomain)"
EITHER = f"({SHARED} || (TARGET.HasFileTransfer))"
ARCH, OPSYS = '(TARGET.Arch == "CPU")', '(TARGET.OpSys == "LINUX")'
SIZES = "(TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory)"


def test_dry_run_reports_like_a_submit_and_touches_no_file(shell):
    shell.write("out.0", "kept")
    shell.write("job.sub", PROGRAM + "output = out.$(Process)\nlog = job.log\nqueue 2\n")
    said = shell.out("condor_submit -dry-run ads job.sub")
    assert said == "Dry-Run job(s)..\n2 job(s) dry-run to cluster 1.\n"
    assert sorted(path.name for path in shell.dir.iterdir()) == ["ads", "job.sub", "out.0"]
    assert shell.read("out.0") == "kept"
    assert shell.read("ads").endswith('\n\nProcId=1\nOut="out.1"\n')
    assert shell.out("condor_submit --terse -dry ads job.sub") == "1.0 - 1.1\n"


def test_dry_run_never_overwrites_the_submit_file(shell):
    shell.write("job.sub", PROGRAM + "queue\n")
    assert "would overwrite" in shell.refusal("condor_submit -dry-run job.sub ./job.sub")
    assert "no queue statement" in shell.refusal("condor_submit -dry-run job.sub")
    assert shell.read("job.sub") == PROGRAM + "queue\n"


def test_verbose_and_dump_show_whole_ads(shell):
    said = shell.out("condor_submit -dry-run ads -", stdin=PROGRAM + "queue 2\n")
    assert re.findall(r"^\*\* Proc (.*):$", said, re.M) == ["1.0", "1.1"]
    assert said.count('\nCmd = "/bin/true"\n') == 2
    shell.out("condor_submit -dump ads", stdin=PROGRAM + "queue 2\n")
    assert shell.read("ads").count('\nCmd = "/bin/true"\n') == 2


def test_command_line_comes_before_the_file_and_appended_lines_before_each_queue(shell):
    text = PROGRAM + "arguments = $(a) $(b)\nb = file\n+JobBatchName = \"x\"\nqueue\nqueue\n"
    run = quiet_run(shell, text, "a=cli b=cli +N=3 -a 'arguments = $(arguments) +' -batch-name y")
    assert run.column("Args") == ['"cli file +"', '"cli file + +"']
    assert run.each_has(N="3", JobBatchName='"y"')


@pytest.mark.parametrize("options", [
    "-queue x in 1 -2 -maxjobs 2", "-q 'x in 1, -2'", "-append 'queue x in (1 -2)'",
    "-single-cluster -queue x from - -unused"])
def test_queue_statement_on_the_command_line(shell, options):
    shell.write("job.sub", PROGRAM + "priority = $(x)\n")
    said = shell.out(f"condor_submit -dry-run - job.sub {options}", stdin="1\n-2\n")
    assert [job["jobprio"] for job in read_jobs(said)] == ["1", "-2"]


def test_no_file_is_needed(shell):
    said = shell.out("condor_submit -dry-run - executable=/bin/true -queue 2", stdin="not read")
    assert len(read_jobs(said)) == 2


@pytest.mark.parametrize("options, words", [
    ("-password x", "-password"),
    ("-tesre", "did you mean -terse?"), ("other.sub", "one at a time"),
    ("-maxjobs 1", "job.sub, line 2: this makes more than the 1 jobs"),
    ("-queue 1", "job.sub, line 2: the command line has a queue statement too"),
    ("-a stray", 'the argument "stray"')])
def test_wrong_command_lines_are_refused(shell, options, words):
    assert words in refusal(shell, PROGRAM + "queue 2\n", options)


def test_a_schedd_that_is_down_is_named(shell):
    done = shell.run("condor_submit", stdin=PROGRAM + "log = job.log\nqueue\n")
    assert (done.returncode, done.stdout, shell.exists("job.log")) == (1, "", False)
    assert "schedd" in done.stderr


@pytest.mark.parametrize("lines, clauses", [
    ("", [ARCH, OPSYS, SIZES, EITHER]),
    ("request_cpus = 2\nshould_transfer_files = no",
     [ARCH, OPSYS, SIZES, "(TARGET.Cpus >= RequestCpus)", SHARED]),
    ('requirements = Arch == "A" || OpSysAndVer == "B"\nshould_transfer_files = yes',
     ['(Arch == "A" || OpSysAndVer == "B")', SIZES, "(TARGET.HasFileTransfer)"]),
    ("requirements = MY.Arch\nrequest_memory = 0\nrequest_disk = undefined",
     ["(MY.Arch)", ARCH, OPSYS, EITHER]),
    ('request_gpus = 2\nrequest_board = "x.*"\n+RequestSeats = 1',
     [ARCH, OPSYS, SIZES, "(TARGET.GPUs >= RequestGPUs)", "regexp(Requestboard,TARGET.board)",
      "(TARGET.Seats >= RequestSeats)", EITHER]),
    ("should_transfer_files = yes\ntransfer_input_files = a, file:///b",
     [ARCH, OPSYS, SIZES, "(TARGET.HasFileTransfer && "
      'stringListIMember("file",TARGET.HasFileTransferPluginMethods))']),
    ("container_image = a.sif", [ARCH, "TARGET.HasContainer", "TARGET.HasSIF", SIZES, EITHER]),
    ("universe = local", [ARCH, OPSYS, SIZES]),
    ("universe = java\narguments = Main", ["TARGET.HasJava", SIZES, EITHER]),
    ("universe = grid\ngrid_resource = batch slurm", ["true"]),
    ("+Requirements = Fast", ["Fast"]),
])
def test_requirements_get_a_clause_for_each_need(shell, lines, clauses):
    configure(shell, "ARCH = CPU")
    assert quiet_run(shell, f"{PROGRAM}{lines}\nqueue\n").each_has(
        Requirements=" && ".join(clauses))


def test_sizes_come_from_the_files(shell):
    shell.write("program", bytes(3000), 0o755)
    shell.write("in", bytes(1))
    shell.write("data/deep/file", bytes(2 << 20))
    run = quiet_run(shell, "executable = program\ninput = in\ntransfer_input_files = data\nqueue\n")
    assert run.each_has(ExecutableSize="3", ImageSize="3", DiskUsage="2052", RequestMemory="128",
                        TransferInputSizeMB="2", RequestDisk="DiskUsage")


@pytest.mark.parametrize("given, image, transferred", [
    ("images/a.sif", "a.sif", '"images/a.sif"'), ("images/tree/", "tree", '"images/tree/"'),
    ("/cvmfs/a.sif", "/cvmfs/a.sif", "undefined"), ("docker://a/b", "docker://a/b", "undefined")])
def test_a_container_image_that_travels_loses_its_folder(shell, given, image, transferred):
    assert quiet_run(shell, f"container_image = {given}\nqueue\n").each_has(
        ContainerImage=f'"{image}"', TransferInput=transferred)


def test_shell_runs_its_line_under_sh(shell):
    run = quiet_run(shell, "shell = echo \"it's $HOME\" | wc > n.$(Process) # count\nqueue\n")
    assert run.each_has(Cmd='"/bin/sh"', TransferExecutable="false")
    assert split_words(value_of(run.jobs[0]["arguments"])) == [
        "-c", "echo \"it's $HOME\" | wc > n.0 # count"]


@pytest.mark.parametrize("patterns, copied", [
    ("*cuda*", {"CUDA_HOME=/c", "MY_CUDA=$$(DOLLARDOLLAR)(x)"}),
    ("cuda_*; Quiet", {"CUDA_HOME=/c", "QUIET=own"}),
    ("!*cuda*", {"QUIET=own"}),
    ("!my_cuda, *", {"CUDA_HOME=/c", "QUIET=own"}),
])
def test_getenv_patterns(shell, patterns, copied):
    env = {"CUDA_HOME": "/c", "MY_CUDA": "$$(x)", "QUIET": "1", "CUDA_TEXT": "two\nlines"}
    run = quiet_run(shell, f"{PROGRAM}environment = QUIET=own\ngetenv = {patterns}\nqueue\n",
                    env=env)
    entries = split_words(value_of(run.jobs[0]["environment"]))
    assert {entry for entry in entries if entry.split("=")[0] in env} == copied | {"QUIET=own"}


def test_automatic_variables(shell):
    before = int(time.time())
    run = quiet_run(shell, PROGRAM + "Step = mine\narguments = $(JobId) $(JobListId) $(Step) "
                    "$(Row) $(Item) $(SUBMIT_FILE) $(OPSYS) $(IsLinux) $(SUBMIT_TIME) "
                    "$(YEAR)-$(MONTH)-$(DAY)\nqueue in a b\n")
    *words, seconds, date = value_of(run.jobs[1]["args"]).split()
    assert words == ["1.1", "1", "mine", "1", "b", "job.sub", "LINUX", "1"]
    assert before <= int(seconds) <= time.time()
    assert date == time.strftime("%Y-%m-%d", time.gmtime(int(seconds)))


def test_matching_folders_and_rows_with_macros(shell):
    for name in ("run1/in", "run2/in", "run3"):
        shell.write(name)
    run = quiet_run(shell, PROGRAM + "arguments = $(d)\nqueue d matching dirs run*\n"
                    "queue d from (\nn$(Process)\n)\n")
    assert run.column("Args") == ['"run1/"', '"run2/"', '"n2"']


def test_a_sites_own_commands(shell):
    configure(shell, 'EXTENDED_SUBMIT_COMMANDS @=end\nLongJob = true\nProject = "string"\n\n'
              'Fruit = "a,b"\nData = "filename"\nSeats = 0\nBias = -1\nWhen = a + b\n'
              "Gone = undefined\naccounting_group_user = error\n@end")
    assert quiet_run(shell, PROGRAM + "longjob = yes\nproject = \"a b\"\nfruit = fig  plum\n"
                     "data = d.txt\nseats = 1 + 2\nbias = -4\nwhen = Memory>1\nqueue\n").each_has(
        LongJob="true", Project='"a b"', Fruit='"fig,plum"', Data=f'"{shell.dir}/d.txt"',
        Seats="3", Bias="-4", When="Memory > 1")
    assert "0 or more" in refusal(shell, PROGRAM + "seats = -1\nqueue\n")
    assert "turned the command off" in refusal(shell, PROGRAM + "AcctGroupUser = ana\nqueue\n")
    warnings = dry_run(shell, PROGRAM + "gone = 1\nlongjbo = true\nqueue\n").warnings
    assert "gone is not a submit command" in warnings and "did you mean LongJob?" in warnings


def test_a_sites_defaults_and_templates(shell):
    configure(shell, 'Site = "north"\nSUBMIT_ATTRS = Site\nJOB_DEFAULT_REQUESTDISK = 2GB\n'
              "Floor = 2\nSUBMIT_EXPRS = Floor\n"
              "DEFAULT_RANK = Mips\nAPPEND_RANK = 1\nAPPEND_REQUIREMENTS = Healthy\n"
              "SUBMIT_TEMPLATE_NAMES = Big\nSUBMIT_TEMPLATE_Big = request_cpus = $(1:8)")
    run = quiet_run(shell, PROGRAM + 'use template : Big(16)\nqueue\n+Site = "south"\nqueue\n')
    assert run.each_has(RequestDisk="2097152", Rank="(Mips) + (1)", RequestCpus="16", Floor="2")
    assert run.column("Site") == ['"north"', '"south"']
    assert run.jobs[0]["requirements"].startswith("(Healthy) && ")


@pytest.mark.parametrize("knob, lines, words", [
    ("SUBMIT_ALLOW_GETENV = false", "getenv = true\nqueue", "SUBMIT_ALLOW_GETENV"),
    ("SUBMIT_REQUEST_MISSING_UNITS = error", "request_disk = 5\nqueue", "write 5KB"),
    ("SUBMIT_TEMPLATE_Big = n = 1", "use template : Big\nqueue", "SUBMIT_TEMPLATE_NAMES"),
    ("SUBMIT_MAX_PROCS_IN_CLUSTER = 2", "queue 3", "SUBMIT_MAX_PROCS_IN_CLUSTER"),
])
def test_a_sites_restrictions(shell, knob, lines, words):
    configure(shell, knob)
    assert words in refusal(shell, f"{PROGRAM}{lines}\n")
    assert quiet_run(shell, PROGRAM + "getenv = HOME\nrequest_disk = 5K\nqueue 2\n").jobs


@pytest.mark.parametrize("line", [
    "input = absent", "transfer_input_files = absent", "output = absent/out", "error = /tmp",
    "log = /absent.log"])
def test_file_checks_can_be_turned_on_and_disabled(shell, line):
    text = f"{PROGRAM}{line}\nqueue\n"
    configure(shell, "SUBMIT_SKIP_FILECHECKS = false")
    assert f"line 2: {line}: cannot " in refusal(shell, text)
    assert quiet_run(shell, text, "-disable").jobs
    assert quiet_run(shell, "skip_filechecks = true\n" + text).jobs


def test_progress_shows_only_on_a_terminal(shell):
    shell.write("job.sub", PROGRAM + "queue 20001\n")
    command = ["condor_submit", "-terse", "-dry-run", "/dev/null", "job.sub"]
    assert shell.run(command).stderr == ""
    screen, terminal = pty.openpty()
    try:
        said = subprocess.check_output(command, cwd=shell.dir, env=shell.env, stderr=terminal)
        os.write(terminal, b"$")
        shown = ""
        while not shown.endswith("$"):
            shown += os.read(screen, 4096).decode()
    finally:
        os.close(screen)
        os.close(terminal)
    assert said == b"1.0 - 1.20000\n" and shown.endswith("\rSubmitting: 20000 jobs so far\r\x1b[K$")
