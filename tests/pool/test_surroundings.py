"""What a job finds when it starts: its environment, its wrapper, and its private folders."""

import os
import pwd
import resource
import uuid
from pathlib import Path

import pytest

from tests.support.pool import SystemPool
from tests.support.user import HELD, IDLE, User
from tests.support.waiting import eventually

POOL_CONFIG = """
    STARTER_JOB_ENVIRONMENT = "SITE='two words' CHOICE=site OMP_THREAD_LIMIT=99"
    STARTER_NUM_THREADS_ENV_VARS = $(STARTER_NUM_THREADS_ENV_VARS) OUR_THREADS
    JOB_RENICE_INCREMENT = Niceness ?: 0
    USE_PID_NAMESPACES = true
"""

WRAPPER = """
    if grep -q '^Unwelcome' "$_CONDOR_JOB_AD"; then
        echo "no licence here" > "$_CONDOR_WRAPPER_ERROR_FILE"
        exit 1
    fi
    WRAPPED=$# exec "$@"
"""


def output_of(user, script, *lines):
    user.script("job.sh", script)
    ad = user.finishes(user.submit("executable = job.sh", "output = out", *lines, "queue"))
    assert ad["ExitCode"] == 0
    return user.lines("out")


def test_the_job_overrides_the_site_which_overrides_the_defaults(user):
    lines = output_of(user, "env", "request_cpus = 2",
                      'environment = "CHOICE=job MKL_NUM_THREADS=7"')
    env = dict(line.split("=", 1) for line in lines)
    wanted = {"SITE": "two words", "CHOICE": "job", "OMP_THREAD_LIMIT": "99", "GOMAXPROCS": "2",
              "OUR_THREADS": "2", "MKL_NUM_THREADS": "7",
              "HOME": pwd.getpwuid(user.account.uid).pw_dir}
    wanted |= dict.fromkeys("""CUBACORES JULIA_NUM_THREADS NUMEXPR_NUM_THREADS OMP_NUM_THREADS
        OPENBLAS_NUM_THREADS PYTHON_CPU_COUNT ROOT_MAX_THREADS TF_LOOP_PARALLEL_ITERATIONS
        TF_NUM_THREADS""".split(), "2")
    wanted |= dict.fromkeys(["TMPDIR", "APPTAINER_CACHEDIR", "SINGULARITY_CACHEDIR"],
                            env["_CONDOR_SCRATCH_DIR"])
    assert {name: env.get(name) for name in wanted} == wanted
    assert "_CONDOR_WRAPPER_ERROR_FILE" not in env


def test_niceness_is_an_expression_of_the_job_within_its_range(user):
    for asked, added in [(3, 3), (-5, 0), (100, 19)]:
        assert output_of(user, "nice", f"+Niceness = {asked}") == [str(min(os.nice(0) + added, 19))]


def test_the_stack_is_as_large_as_it_can_be_and_there_is_no_core_file_unless_the_job_says(user):
    script = "ulimit -s; ulimit -c; ulimit -Hs; ulimit -Hc"
    stack, core, most_stack, most_core = output_of(user, script)
    assert (stack, core) == (most_stack, "0")
    assert output_of(user, script, "stack_size = 4 * 1024 * 1024", "coresize = -1")[:2] == [
        "4096", most_core]


@pytest.mark.parametrize("size", [0, 10_000_000])
def test_the_log_says_whether_there_is_a_core_file(user, size):
    if Path("/proc/sys/kernel/core_pattern").read_text() != "core\n" or \
            resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        pytest.skip("this machine keeps core files otherwise")
    job = user.submit(f"shell = kill -SEGV $$\ncoresize = {size}", "queue")
    assert user.finishes(job).get("JobCoreDumped", False) == bool(size)
    assert ("No core file" in user.events(job)[-1].text) == (not size)


def test_a_personal_pool_names_what_it_cannot_do(user):
    assert "USE_PID_NAMESPACES does nothing here" in user.pool.log("StarterLog")


def test_a_wrapper_runs_each_job_and_can_turn_one_away(own_pool):
    user = own_pool("USER_JOB_WRAPPER = $(LOCAL_DIR)/wrapper")
    user.pool.admin.script("wrapper", WRAPPER)
    assert output_of(user, 'echo "$WRAPPED $2"', "arguments = \"a 'b c'\"") == ["3 b c"]
    missing = user.submit("executable = /no/such/program", "transfer_executable = false", "queue")
    assert "/no/such/program" in user.reaches(missing, HELD)["HoldReason"]
    job = user.submit("executable = /bin/true", "+Unwelcome = true", "queue")
    eventually(lambda: [ad for ad in user.queue(job) if ad["JobStatus"] == IDLE
                        and "no licence here" in ad.get("VacateReason", "")])


def test_a_job_has_private_folders_but_keeps_the_one_that_it_runs_in(alice):
    name = f"kuntur-{uuid.uuid4()}"
    said = output_of(alice, f"""
        set -e
        ls -A /var/tmp /dev/shm | grep -c '^[^/]' || true
        touch /var/tmp/{name} /dev/shm/{name}
        ls $_CONDOR_SCRATCH_DIR/var/tmp
    """)
    assert said == ["0", name]
    assert not os.path.exists(f"/var/tmp/{name}") and not os.path.exists(f"/dev/shm/{name}")


def test_a_job_in_a_pid_namespace_sees_only_itself_and_its_keeper(alice):
    assert output_of(alice, "cd /proc; echo $$ $PPID [0-9]*") == ["2 1 1 2"]


def test_root_mounts_only_over_what_the_knob_spells_out(running, site):
    pool = running(SystemPool(site, 'MOUNT_UNDER_SCRATCH = Cover ?: "/var/tmp"'))
    user = User(pool, site.alice)
    job = user.submit("executable = /bin/true", '+Cover = "/var/log"', "queue")
    eventually(lambda: "spell out /var/log" in user.queue(job)[0].get("LastStartFailure", ""))
