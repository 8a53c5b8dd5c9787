"""condor_submit -spool and -remote, and condor_transfer_data."""

import os
import random

import pytest

from tests.support.user import COMPLETED, HELD, SLEEPER, Ev
from tests.support.waiting import eventually

POOL_CONFIG = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0\n"


def spool(user, *parts):
    return user.submit(*parts, options="-spool")


def spooled(user):
    """The names in the user's spool folder."""
    folder = user.pool.dir / "spool/jobs" / user.account.name
    return os.listdir(folder) if folder.exists() else []


def all_complete(user, job, count):
    eventually(lambda: user.statuses(job) == [COMPLETED] * count)


def test_a_sweep_runs_without_its_files_and_gets_each_output_to_its_place(user):
    for name in ("data/0", "data/1", "deep/er/kept", "tree/sub/leaf", "tree/empty", "stdin"):
        user.write(name, "" if "empty" in name else f"{name}\n")
    user.write("run/.keep")
    user.script("job.sh", """
        cat - $1 er/kept tree/empty tree/sub/leaf absolute > all; echo out $1; echo err $1 >&2
        mkdir -p made/inner; cp job.sh made/inner/; echo $1 > plain$1
    """)
    absolute = user.write("elsewhere/absolute", "absolute\n")
    job = spool(user, f"""
        executable = job.sh
        initialdir = run
        arguments = $(Process)
        input = ../stdin
        transfer_input_files = ../data/$(Process), ../deep/, ../tree, {absolute}
        transfer_output_files = all, made, plain$(Process)
        transfer_output_remaps = "all = ../results/all.$(Process); made = made$(Process)"
        output = {user.dir}/out.$(Process)
        error = err.$(Process)
        hold = true
        queue 2
    """)
    user.out("rm -r data deep tree stdin job.sh elsewhere")
    copies = user.pool.dir / f"spool/jobs/{user.account.name}/{job}"
    assert len(list(copies.rglob("leaf"))) == 1
    user.out(f"condor_release {job}")
    all_complete(user, job, 2)
    assert os.listdir(user.dir / "run") == [".keep"]

    assert user.out(f"condor_transfer_data {job}") == "Fetching data files...\n"
    for proc in "01":
        assert user.lines(f"results/all.{proc}") == [
            "stdin", f"data/{proc}", "deep/er/kept", "tree/sub/leaf", "absolute"]
        assert user.read(f"out.{proc}") == f"out {proc}\n"
        assert user.read(f"run/err.{proc}") == f"err {proc}\n"
        assert os.access(user.dir / f"run/made{proc}/inner/job.sh", os.X_OK)
    assert sorted(os.listdir(user.dir / "run")) == [
        ".keep", "err.0", "err.1", "job.log", "made0", "made1", "plain0", "plain1"]
    assert user.life(job, "run/job.log").count(Ev.TERMINATED) == 2
    assert user.out("condor_wait run/job.log") == "All jobs done.\n"
    user.all_finish(job, 2)
    eventually(lambda: not spooled(user))
    assert "has left it" in user.refusal(f"condor_transfer_data {job}")


def test_relative_paths_are_kept_and_urls_are_not_spooled(user):
    user.write("a/b/in", "local\n")
    user.write("store/far", "far\n")
    job = spool(user, f"""
        shell = cat a/b/in far > a/b/out; cp far sent
        preserve_relative_paths = true
        transfer_input_files = a/b/in, file://{user.dir}/store/far
        transfer_output_files = a/b/out, sent
        transfer_output_remaps = "sent = file://{user.dir}/store/sent"
        queue
    """)
    all_complete(user, job, 1)
    assert user.read("store/sent") == "far\n" and not user.exists("a/b/out")
    user.out("condor_transfer_data -all")
    assert user.read("a/b/out") == "local\nfar\n" and not user.exists("sent")


def test_streams_follow_their_remaps(user):
    job = spool(user, "shell = echo said; echo warned >&2", "output = out", "error = ./err",
                f'transfer_output_remaps = "out = logs/o; err = file://{user.dir}/far"', "queue")
    all_complete(user, job, 1)
    assert user.read("far") == "warned\n" and not user.exists("logs")
    user.out(f"condor_transfer_data {job}")
    assert user.read("logs/o") == "said\n" and not user.exists("out") and not user.exists("err")


def test_a_held_job_gives_its_errors_and_each_event_once(user):
    job = spool(user, "shell = echo oops >&2", "transfer_output_files = wanted", "error = ./err",
                "queue")
    user.reaches(job, HELD)
    for _ in range(2):
        assert "1 of the jobs had not completed" in user.run(f"condor_transfer_data {job}").stderr
    assert user.read("err") == "oops\n" and user.statuses(job) == [HELD]
    assert user.life(job).count(Ev.SUBMIT) == user.life(job).count(Ev.HELD) == 1
    user.out(f"condor_rm {job}")
    eventually(lambda: not spooled(user))


def test_a_failed_fetch_loses_nothing_and_keeps_back_no_other_job(user):
    job = spool(user, "shell = echo $(Process) > out$(Process)", "queue 2")
    all_complete(user, job, 2)
    user.mkdir("out0")
    assert f"job {job}.0" in user.refusal(f"condor_transfer_data {job}")
    assert user.read("out1") == "1\n"
    eventually(lambda: user.statuses(job) == [COMPLETED])
    user.out("rmdir out0")
    user.out(f"condor_transfer_data -constraint ClusterId=={job}")
    assert user.read("out0") == "0\n" and user.life(job).count(Ev.TERMINATED) == 2


def test_large_files_cross_the_network_and_outlive_the_schedd(user):
    (name, address), = user.rows("condor_status -schedd -af Name MyAddress")
    contents = random.Random(1).randbytes(9_000_001)
    afar = {"_CONDOR_RUN": str(user.mkdir("no-sockets")), "_CONDOR_SCHEDD_NAME": "other",
            "_CONDOR_LOG": str(user.dir)}
    pool = address.strip("<>").split("?")[0]
    for part in range(10):
        user.write(f"parts/{part}", contents[part * 900_001:][:900_001])
    user.out(f"condor_submit -pool {pool} -remote {name} -terse", env=afar,
             stdin="shell = cat parts/* > copy\ntransfer_input_files = parts\nhold = true\nqueue\n")
    schedd = user.pool.daemon("condor_schedd")
    schedd.kill()
    eventually(lambda: user.pool.daemon("condor_schedd") not in (None, schedd))
    user.out("condor_release -all")
    all_complete(user, "", 1)
    user.out(f"condor_transfer_data -addr {address} -all", env=afar)
    assert (user.dir / "copy").read_bytes() == contents


@pytest.mark.parametrize("lines, options, cause", [
    ("universe = local", "", "without -spool"),
    ("max_idle = 2", "", "do not go with -spool"),
    ("should_transfer_files = NO", "", "contradicts"),
    ("transfer_input_files = absent", "-disable", "absent: No such file"),
    ("transfer_input_files = tree", "", "tree/closed: Permission denied"),
    ("transfer_input_files = huge", "", "SPOOL lacks room"),
])
def test_a_submit_that_cannot_be_spooled_leaves_nothing(user, lines, options, cause):
    user.write("tree/a", bytes(1_000_000))
    user.write("tree/closed", mode=0)
    os.truncate(user.write("huge"), 1 << 43)
    said = user.refusal(f"condor_submit -spool {options}", f"{SLEEPER}{lines}\nqueue 3\n")
    assert cause in said and not user.statuses()
    eventually(lambda: not spooled(user))


def test_a_job_that_is_not_spooled_has_nothing_to_fetch(user):
    job = user.submit(SLEEPER, "hold = true", "queue")
    assert "none of those jobs" in user.refusal(f"condor_transfer_data {job}")
    assert "name a job" in user.refusal("condor_transfer_data")


def test_files_are_their_owners_alone(alice, bob):
    alice.write("secret", "mine\n", 0o600)
    job = spool(alice, "shell = cp secret copy", "transfer_input_files = secret", "queue")
    folder = alice.reaches(job, COMPLETED)["SpoolFolder"]
    assert bob.run(["ls", folder]).returncode != 0
    assert "only " in bob.refusal(f"condor_transfer_data {job}")
    alice.out(f"condor_transfer_data {job}")
    assert alice.read("copy") == "mine\n"
    eventually(lambda: not os.path.exists(folder))
