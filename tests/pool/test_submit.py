"""What only a real submit shows: its output, its checks, and what it says of missing features."""

import re

import pytest

from tests.support.user import OWNER, Ev
from tests.support.waiting import eventually

PROGRAM = "executable = /bin/true\n"
HELD_PROGRAM = PROGRAM + "hold = true\n"
POOL_CONFIG = 'EXTENDED_SUBMIT_COMMANDS = Project = "string"'


def submit(user, text, options=""):
    user.write("job.sub", text)
    return user.run(f"condor_submit {options} job.sub")


def cluster_of(done):
    assert done.returncode == 0, done.stderr
    return int(re.search(r"submitted to cluster (\d+)\.", done.stdout)[1])


def test_standard_output_is_exactly_htcondors_whatever_the_warnings(user):
    done = submit(user, HELD_PROGRAM + "outptu = o\nstarter_debug = D_ALL\nqueue 2\n")
    first = cluster_of(done)
    assert done.stdout == f"Submitting job(s)..\n2 job(s) submitted to cluster {first}.\n"
    assert len(done.stderr.splitlines()) == 2
    assert user.out("condor_submit --terse job.sub") == f"{first + 1}.0 - {first + 1}.1\n"
    assert user.out("condor_submit", stdin=HELD_PROGRAM + "queue\n") == (
        f"Submitting job(s).\n1 job(s) submitted to cluster {first + 2}.\n")
    assert user.out("condor_submit -a priority=1 -terse - -queue 1", stdin=HELD_PROGRAM) == (
        f"{first + 3}.0 - {first + 3}.0\n")


def test_what_asks_for_nothing_missing_gets_no_warning(user):
    done = submit(user, PROGRAM + "universe = vanilla\nnotification = never\nlog_xml = false\n"
                  "should_transfer_files = IF_NEEDED\nwhen_to_transfer_output = ON_EXIT\n"
                  "request_gpus = 0\nmax_retries = 0\nstream_output = true\noutput = out\n"
                  "log = job.log\nproject = andes\nqueue\n")
    assert done.stderr == ""
    assert user.finishes(cluster_of(done))["Project"] == "andes"


@pytest.mark.parametrize("line", [
    "starter_debug = D_ALL", "manifest = true",
    "+ManifestDesired = true"])
def test_a_job_runs_without_a_feature_that_it_is_warned_of(user, line):
    done = submit(user, f"executable = /bin/pwd\n{line}\noutput = out\nqueue\n")
    [warning] = done.stderr.splitlines()
    assert warning.startswith(f"WARNING: job.sub, line 2: {line}: ") and "Kuntur has no" in warning
    assert user.finishes(cluster_of(done))["ExitCode"] == 0
    assert user.lines("out") == [str(user.dir)]


@pytest.mark.parametrize("lines", [
    "universe = grid\ngrid_resource = batch slurm",
    "universe = vm\nvm_type = kvm\nvm_memory = 64", "machine_count = 2\nuniverse = parallel"])
def test_what_cannot_run_is_refused_by_name_but_passes_a_dry_run(user, lines):
    done = submit(user, f"{PROGRAM}{lines}\nlog = job.log\nqueue\n")
    assert (done.returncode, done.stdout, user.exists("job.log")) == (1, "", False)
    assert done.stderr.startswith(f"ERROR: job.sub, line 2: {lines.splitlines()[0]}: Kuntur has no")
    assert user.queue() == []
    dry = user.run("condor_submit -dry-run - job.sub")
    assert (dry.returncode, dry.stderr) == (0, "")


def test_java_and_parallel_on_one_machine_run_as_vanilla(user):
    user.script("bin/java", 'printf "%s\\n" "$@"')
    user.write("classes/Main.class")
    user.write("java.sub", "universe = java\nexecutable = classes/Main.class\njar_files = a.jar\n"
               "java_vm_args = -Xmx1g\narguments = \"Main 'a b'\"\noutput = out\nqueue\n")
    java = user.run("condor_submit java.sub", env={"PATH": f"{user.dir}/bin:{user.env['PATH']}"})
    assert java.stderr == "" and user.finishes(cluster_of(java))["JobUniverse"] == 5
    assert user.lines("out") == [
        "-Xmx1g", "-classpath", f"{user.dir}/classes/:a.jar:.", "Main", "a b"]
    one = submit(user, "universe = parallel\nmachine_count = 1\nshell = echo $(Node) > node\nqueue")
    assert user.finishes(cluster_of(one))["JobUniverse"] == 5
    assert user.lines("node") == ["0"]


def test_references_to_the_slot_are_filled_in(user):
    job = user.submit("executable = /bin/echo", "request_cpus = 2", "output = out.$$(OpSys)",
                      "arguments = $$(Cpus) $$(Absent:none) $$([TARGET.Cpus * 3])", "queue")
    user.finishes(job)
    assert user.read("out.LINUX") == "2 none 6\n"


def test_notes_reach_the_log_and_the_remote_folder_is_used(user):
    folder = user.mkdir("there")
    job = user.submit("shell = pwd; echo $SCRATCH", f"remote_initialdir = {folder}",
                      "environment = SCRATCH=$$(CondorScratchDir)", f"output = {user.dir}/out",
                      "submit_event_user_notes = first try", "queue")
    user.finishes(job)
    assert "first try" in user.logs(job, Ev.SUBMIT).text
    there, scratch = user.lines("out")
    assert there == str(folder) and scratch.startswith("/")


def test_the_schedd_can_be_named(user):
    [[name, address]] = eventually(lambda: user.rows("condor_status -schedd -af Name MyAddress"))
    text = HELD_PROGRAM + "queue\n"
    first = cluster_of(submit(user, text, f"-name {name}"))
    assert cluster_of(submit(user, text, f"-addr {address}")) == first + 1
    assert "no schedd named nobody" in submit(user, text, "-name nobody").stderr


def test_a_request_that_no_machine_can_meet_is_warned_of(user):
    user.finishes(user.submit(PROGRAM, "queue"))  # so that the pool is known to have its slot
    done = submit(user, PROGRAM + "request_memory = $(size)\nqueue size in 16GB 1TB 2TB\n")
    [warning] = done.stderr.splitlines()
    assert "line 2: request_memory = 1TB" in warning and "has 16384 MB" in warning
    assert done.returncode == 0


def test_a_log_that_cannot_be_written_is_refused_and_other_files_are_warned_of(user):
    assert "create its folder" in submit(user, PROGRAM + "log = absent/log\nqueue\n").stderr
    assert "Permission denied" in submit(user, PROGRAM + "log = /job.log\nqueue\n").stderr
    assert user.queue() == []
    user.write("plain", "#!/bin/sh\n")
    text = "executable = plain\ninput = absent\noutput = no/o.$(Process)\nhold = true\nqueue 3\n"
    done = submit(user, text)
    assert done.returncode == 0
    assert re.findall(r"^WARNING: job.sub, line (\d)", done.stderr, re.M) == ["1", "2", "3"]
    assert "cannot" not in submit(user, text, "-disable").stderr


def test_a_large_submit_is_all_or_nothing(user):
    user.write("out", "kept")
    text = HELD_PROGRAM + "log = job.log\narguments = $(Process)\nqueue 30000\n"
    refused = submit(user, text + "output = out\npriority = high\nqueue\n")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert (user.queue(), user.exists("job.log"), user.read("out")) == ([], False, "kept")
    job = cluster_of(submit(user, text + "arguments =\nqueue\n"))
    assert user.rows(f"condor_q {job}.29999 {job}.30000 -af Args Owner TotalSubmitProcs") == [
        ["29999", OWNER, "30001"], ["undefined", OWNER, "30001"]]


@pytest.mark.parametrize("line, words", [
    ("request_cpu = 2", "did you mean request_cpus?"),
    ("request_memroy = 2GB", "did you mean request_memory?"),
])
def test_an_unknown_request_gets_one_warning(user, line, words):
    done = user.run("condor_submit", stdin=f"executable = /bin/true\nhold = true\n{line}\nqueue\n")
    [warning] = done.stderr.splitlines()
    assert done.returncode == 0 and words in warning
