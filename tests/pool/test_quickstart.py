"""`make quickstart`, in a built checkout that its users cannot write, with scratch homes."""

import re
import shutil
from contextlib import ExitStack

import pytest

from tests.support.accounts import CALLER, UNPRIVILEGED
from tests.support.pool import faults_in, stop_master
from tests.support.processes import all_processes
from tests.support.programs import BUILT, CHECKOUT, copy_programs, discard, scratch_folder
from tests.support.shell import Shell, bare_environment


@pytest.fixture
def checkout():
    """What the quick start needs of one. The programs have been moved, as users may move them."""
    root = scratch_folder("quickstart")
    folder = root / "a checkout"
    for name in ("etc", "mk", "packaging"):
        shutil.copytree(CHECKOUT / name, folder / name)
    shutil.copy(CHECKOUT / "Makefile", folder)
    copy_programs(BUILT, folder / "build" / "bin")
    paths = [folder, *folder.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    yield folder
    for path in paths:
        path.chmod(0o755)
    discard(root)


def masters(home):
    """Those that were started with that home, without the children that they forked."""
    mark = f"HOME={home}"
    found = {process.pid: process for process in all_processes()
             if process.name() == "condor_master" and mark in process.read("environ").split("\0")}
    return [process for process in found.values() if process.parent not in found]


def clear_up(home):
    for master in masters(home):
        stop_master(master)
    assert not faults_in(home / ".kuntur" / "log")


@pytest.fixture
def newcomer(checkout):
    """newcomer(name) is a shell with an empty home, and nothing set but PATH."""
    with ExitStack() as stack:
        def make(name, account=UNPRIVILEGED):
            home = checkout.parent / name
            me = Shell(account, home, bare_environment(account, home, checkout / "build" / "bin"))
            me.mkdir(home)
            stack.callback(clear_up, home)
            return me

        yield make


def quickstart(shell, checkout, **env):
    env["PATH"] = "/usr/bin:/bin"
    return shell.out(["make", "-C", str(checkout), "quickstart"], env=env)


def test_it_runs_the_example_and_its_advice_works(newcomer, checkout):
    me = newcomer("ann's home")
    said = quickstart(me, checkout)
    assert "3 job(s) submitted to cluster 1." in said and "-- Schedd:" in said
    assert re.findall(r"^Hello from job (\S+) on \S+$", said, re.M) == ["1.0", "1.1", "1.2"]
    assert all(line.startswith("#") for line in me.lines(".kuntur/condor_config"))

    [master] = masters(me.dir)
    family = master.family()
    *own_job, stop = re.findall(r"^    (.*)", said.partition("The pool is running.")[2], re.M)
    assert stop == "condor_off -master"
    script = "\n".join([*own_job, "condor_wait hello.log", stop])
    me.out(["sh", "-ec", script], env={"PATH": "/usr/bin:/bin"})
    assert me.read("hello.0.out").startswith("Hello from job 2.0")
    assert not any(process.is_alive() for process in family)


def test_a_second_run_keeps_the_pool_its_jobs_and_its_configuration(newcomer, checkout):
    me = newcomer("ann")
    quickstart(me, checkout)
    [master] = masters(me.dir)
    me.write(".kuntur/condor_config", "MINE = 1\n")
    me.out("condor_submit executable=/bin/true hold=true -queue 1")
    said = quickstart(me, checkout)
    assert "running already" in said and "Hello from job 3.2" in said
    assert masters(me.dir) == [master] and me.read(".kuntur/condor_config") == "MINE = 1\n"
    me.out("condor_off -master")
    assert "Started your personal pool" in quickstart(me, checkout)
    assert me.rows("condor_q -af ClusterId JobStatus") == [["2", "5"]]


def test_a_second_user_gets_a_pool_of_their_own(newcomer, checkout):
    ann, bob = newcomer("ann"), newcomer("bob")
    for me in (ann, bob):
        assert "Hello from job 1.2" in quickstart(me, checkout)
    ann.out("condor_off -master")
    assert ann.run("condor_q").returncode == 1 and bob.run("condor_q").returncode == 0


def test_settings_for_another_pool_are_left_aside(newcomer, checkout, user):
    me = newcomer("ann")
    said = quickstart(me, checkout, CONDOR_CONFIG=user.env["CONDOR_CONFIG"],
                      _condor_RUN=str(user.pool.dir / "run"))
    assert "Started your personal pool" in said and "Hello from job 1.2" in said
    assert re.search(r"^    unset .*CONDOR_CONFIG", said, re.M)
    assert user.queue() == user.history() == []


@pytest.mark.skipif(CALLER.uid != 0, reason="needs root")
def test_root_gets_a_personal_pool_too(newcomer, checkout):
    me = newcomer("root", CALLER)
    said = me.out([str(checkout / "packaging" / "quickstart.sh"), str(checkout / "build" / "bin")])
    assert "Hello from job 1.2" in said
    assert me.rows("condor_history -af Owner") == [["root"]] * 3


def test_the_example_with_a_table_counts_primes(user):
    for path in (CHECKOUT / "etc" / "examples").iterdir():
        user.write(path.name, path.read_bytes(), 0o755)
    assert user.run("condor_submit -dry-run - hello.sub").stderr == ""
    assert user.run("condor_submit primes.sub").stderr == ""
    user.out("condor_wait primes.log")
    assert [user.read(f"primes.{first}.out").split()[0] for first in (1, 100001, 200001)] == [
        "9592", "8392", "8013"]
