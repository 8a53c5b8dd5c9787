"""`make install` from a clone of the repository's last commit, beside a running HTCondor."""

import os
import socket
import subprocess

import pytest

from tests.bench.driver import TimedPool
from tests.bench.subjects import htcondor
from tests.support.accounts import UNPRIVILEGED
from tests.support.pool import stop_master
from tests.support.processes import Process
from tests.support.programs import CHECKOUT, discard, scratch_folder
from tests.support.shell import Shell, bare_environment


@pytest.fixture(scope="module")
def installed():
    """The prefix and the port. The clone is gone."""
    folder = scratch_folder("install")
    prefix = folder / "opt"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    subprocess.run(["git", "clone", "--quiet", f"file://{CHECKOUT}", folder / "clone"], check=True)
    subprocess.run(["make", "-C", folder / "clone", "install", f"PREFIX={prefix}", f"PORT={port}"],
                   check=True, env=os.environ | {"MAKEFLAGS": ""})
    subprocess.run(["rm", "-rf", folder / "clone"], check=True)
    yield prefix, port
    discard(folder)


def run_job(shell):
    shell.write("job.sub", "executable = /bin/echo\narguments = hi\noutput = out\nlog = log\nqueue")
    shell.out("condor_submit job.sub")
    shell.out("condor_wait -wait 80 log")
    return shell.read("out")


def test_each_pool_runs_its_own_jobs(installed):
    prefix, port = installed
    UNPRIVILEGED.own(prefix / "var")
    UNPRIVILEGED.own(prefix / "var/lib/condor")
    home = UNPRIVILEGED.own(prefix.parent)
    ours = Shell(UNPRIVILEGED, home / "work", bare_environment(UNPRIVILEGED, home, prefix / "bin"))
    ours.mkdir(ours.dir)
    (prefix / "etc/condor/config.d/role.conf").write_text(
        (prefix / "share/kuntur/roles/all-in-one.conf").read_text())

    with TimedPool(htcondor(tuned=True), "") as other:
        theirs = Shell(UNPRIVILEGED, other.dir / "work", other.admin.env)
        ours.out(f"{prefix}/sbin/condor_master -pidfile master.pid")
        try:
            assert (run_job(ours), run_job(theirs)) == ("hi\n", "hi\n")
            assert f":{port}" in ours.out("condor_status -schedd -af MyAddress")
            assert "Kuntur" in ours.out("condor_status -af CondorVersion")
            assert "Kuntur" not in theirs.out("condor_status -af CondorVersion")
        finally:
            stop_master(Process.find(int(ours.read("master.pid"))))
