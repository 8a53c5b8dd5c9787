"""The Debian package's life in a fresh root, under that root's own systemd. The tests run in order.

The root is booted as a container with no network. $KUNTUR_ROOT may name one that debootstrap has
made already, of which a copy is used.
"""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.cgroups import own_cgroups
from tests.support.processes import Process
from tests.support.programs import discard, scratch_folder
from tests.support.waiting import eventually

DEB = Path(os.environ["KUNTUR_DEB"]).resolve()
WAITING = 10000
QUEUE = "condor_q -allusers -af:j Owner JobStatus QDate Args"
SITE_CONFIG = """\
NUM_CPUS = 4
MEMORY = 4096
MASTER_CHECK_NEW_EXEC_INTERVAL = 1
MASTER_NEW_BINARY_DELAY = 3"""
PATH = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def out(*words):
    done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, f"{words}:\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


class Machine:
    def __init__(self, root, init):
        self.root = root
        self.init = init

    def run(self, script, user="root"):
        return subprocess.run(
            ["nsenter", "--all", f"--target={self.init.pid}", "runuser", "--login", user,
             "--command", script],
            capture_output=True, text=True, stdin=subprocess.DEVNULL, env=PATH, timeout=300)

    def out(self, script, user="root"):
        done = self.run(script, user)
        assert done.returncode == 0, f"{script}:\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def unit(self, name):
        return self.out(f"systemctl show --value --property {name} condor")

    def configure(self, name, text):
        (self.root / "etc/condor/config.d" / name).write_text(text + "\n")

    def job(self, script, user="alice"):
        """What the script prints as a job."""
        path = self.root / "home" / user / "job.sh"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return self.out("rm -f log && condor_submit executable=job.sh output=out log=log -queue 1 "
                        ">/dev/null && condor_wait -wait 60 log >/dev/null && cat out", user)


def fill(root):
    """Makes the root, with the package and a later one in /srv, and what they depend on."""
    if made := os.environ.get("KUNTUR_ROOT"):
        out("cp", "-a", made, root)
    else:
        suite = out("sh", "-c", ". /etc/os-release && echo $VERSION_CODENAME")
        mirror = out("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
        out("debootstrap", "--variant=minbase", "--include=systemd-sysv,dbus", suite, root,
            mirror.split()[0])
    shutil.copy(DEB, root / "srv/first.deb")
    unpacked = root.parent / "later"
    out("dpkg-deb", "--raw-extract", DEB, unpacked)
    out("sed", "-i", "s/^Version: .*/&+later/", unpacked / "DEBIAN/control")
    out("dpkg-deb", "-Znone", "--build", unpacked, root / "srv/later.deb")
    out("chroot", root, "apt-get", "install", "--yes", "--no-install-recommends", "--download-only",
        "/srv/first.deb", "libpam-systemd")


@pytest.fixture(scope="module")
def in_own_cgroups():
    """The start of a command that keeps the container beneath cgroups of this check's own."""
    # On a hybrid host, systemd-nspawn wants one name in both hierarchies.
    made = [Path(str(folder).replace("name=", ""), f"kuntur-root-{os.getpid()}")
            for name, folder in own_cgroups().items() if name in ("", "name=systemd")]
    for folder in made:
        folder.mkdir()
    moves = "".join(f"echo $$ >{folder}/cgroup.procs && " for folder in made)
    yield ["sh", "-c", moves + 'exec "$@"', "sh"]
    for top in made:
        for folder, _, _ in os.walk(top, topdown=False):
            os.rmdir(folder)


@pytest.fixture(scope="module")
def machine(in_own_cgroups):
    folder = scratch_folder("root")
    root = folder / "root"
    fill(root)
    with open(folder / "console", "w") as console, subprocess.Popen(
            [*in_own_cgroups, "systemd-nspawn", "--boot", "--register=no", "--keep-unit",
             "--private-network", "--machine=kuntur", "--link-journal=no", f"--directory={root}"],
            stdin=subprocess.DEVNULL, stdout=console, stderr=console,
            env=PATH | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"}) as container:
        try:
            def find_init():
                assert container.poll() is None, (folder / "console").read_text()
                family = Process.find(container.pid).family()
                return next((one for one in family if one.name() == "systemd"), None)

            booted = Machine(root, eventually(find_init))
            eventually(lambda: booted.run("systemctl is-system-running").stdout.strip()
                       in ("running", "degraded"))
            yield booted
            print(booted.run("journalctl -n 40 -u condor; tail /var/log/condor/*Log").stdout)
        finally:
            container.terminate()
    discard(folder)


def test_installing_makes_the_account_and_starts_nothing(machine):
    machine.out("apt-get install --yes --no-install-recommends /srv/first.deb libpam-systemd")
    assert ":/var/lib/condor:" in machine.out("getent passwd condor")
    assert (machine.unit("ActiveState"), machine.unit("UnitFileState")) == ("inactive", "disabled")
    assert machine.out("condor_config_val -check 2>&1; condor_config_val LOG").endswith(
        "/var/log/condor")


def test_units_are_sound(machine):
    machine.out("useradd --create-home alice && useradd --create-home bob")
    assert machine.out("systemd-analyze verify --man=no condor.service 2>&1") == ""
    assert machine.out("XDG_RUNTIME_DIR=$HOME systemd-analyze --user verify --man=no "
                       "condor.service 2>&1", "bob") == ""


def test_pool_serves_as_soon_as_the_unit_has_started(machine):
    machine.out("cp /usr/share/kuntur/roles/all-in-one.conf /etc/condor/config.d")
    machine.configure("site.conf", SITE_CONFIG)
    machine.out("systemctl enable --now condor && condor_q")
    assert "schedd" in machine.unit("StatusText").lower()
    assert machine.job("id -un") == "alice"


def test_job_has_its_own_cgroup_beneath_the_units(machine):
    assert "/system.slice/condor.service/htcondor-" in machine.job("cat /proc/self/cgroup")


def test_job_cannot_change_the_system_but_keeps_its_freedoms(machine):
    machine.out("mkdir -m 777 /usr/local/open")
    assert "Read-only" in machine.job("touch /usr/local/open/file 2>&1")
    status = dict(line.split(":\t") for line in machine.job("cat /proc/self/status").splitlines()
                  if line.startswith(("CapBnd", "NoNewPrivs")))
    may_reboot = int(status["CapBnd"], 16) >> 22 & 1
    assert (may_reboot, status["NoNewPrivs"]) == (0, "0")


def test_reload_takes_a_good_configuration_and_refuses_a_bad_one(machine):
    machine.configure("zz.conf", "START = (1 +")
    assert machine.run("systemctl reload condor").returncode != 0
    assert machine.unit("ActiveState") == "active"
    machine.configure("zz.conf", "Rack = 7\nSTARTD_ATTRS = Rack")
    machine.out("systemctl reload condor")
    eventually(lambda: machine.out("condor_status -af Rack") == "7")


def test_master_that_restarts_itself_stays_the_units(machine):
    pid = machine.unit("MainPID")
    machine.out("condor_restart")
    eventually(lambda: machine.out("grep -c condor_master /var/log/condor/MasterLog") == "2")
    eventually(lambda: machine.unit("ActiveState") == "active")
    assert (machine.unit("MainPID"), machine.unit("NRestarts")) == (pid, "0")


def test_watchdog_spares_a_live_master_and_replaces_a_stuck_one(machine):
    override = machine.root / "run-override.conf"
    override.write_text("[Service]\nWatchdogSec=4\nRestartSec=0\nWatchdogSignal=SIGKILL\n")
    machine.out("install -D /run-override.conf /run/systemd/system/condor.service.d/short.conf && "
                "systemctl daemon-reload && systemctl restart condor")
    time.sleep(9)  # the absence of a restart is what is tested
    assert machine.unit("NRestarts") == "0"
    machine.out(f"kill -STOP {machine.unit('MainPID')}")
    eventually(lambda: machine.unit("NRestarts") == "1" and machine.unit("ActiveState") == "active")
    machine.out("rm -r /run/systemd/system/condor.service.d && systemctl daemon-reload && "
                "systemctl restart condor")
    assert machine.job("echo again") == "again"


def test_upgrade_keeps_the_queue_the_configuration_and_a_running_job(machine):
    (machine.root / "home/alice/long.sh").write_text("until [ -e ~alice/go ]; do sleep 0.2; done\n")
    submit = "condor_submit executable=/bin/sh"
    machine.out(f"{submit} arguments=long.sh log=long.log -queue 1 && "
                f"{submit} 'arguments=$(Process)' hold=true -queue {WAITING // 2} && "
                f"{submit} 'requirements=Rack==8' -queue {WAITING // 2}", "alice")
    eventually(lambda: "executing" in machine.out("cat long.log", "alice"))
    machine.out("echo '# edited' >>/etc/condor/condor_config")
    kept = (QUEUE, "condor_history -af:j ExitCode", "cat /etc/condor/condor_config",
            "sha256sum /etc/condor/config.d/* /var/lib/condor/passwords.d/*")
    before = [machine.out(command) for command in kept]
    assert len(before[0].splitlines()) == WAITING + 1

    machine.out("dpkg --install /srv/later.deb")
    eventually(lambda: "programs are new" in machine.out("cat /var/log/condor/MasterLog"))
    assert [machine.out(command) for command in kept] == before
    machine.out("touch go && condor_wait -wait 60 long.log", "alice")
    assert machine.out("grep -c 'Job executing' long.log", "alice") == "1"

    program = f"readlink /proc/{machine.unit('MainPID')}/exe"
    eventually(lambda: machine.out(program) == "/usr/libexec/kuntur/condor_master"
               and machine.unit("ActiveState") == "active")
    assert machine.out(QUEUE).splitlines() == before[0].splitlines()[1:]
    assert machine.job("echo upgraded") == "upgraded"


def test_user_unit_runs_a_personal_pool_beside_the_hosts(machine):
    uid = machine.out("id -u bob")
    machine.out(f"systemctl start user@{uid}")
    systemctl = f"XDG_RUNTIME_DIR=/run/user/{uid} systemctl --user"
    machine.out(f"{systemctl} start condor && {systemctl} reload condor", "bob")
    assert machine.out("condor_q -allusers -af ClusterId", "bob") == ""
    assert f"/user@{uid}.service/app.slice/condor.service/htcondor-" in machine.job(
        "cat /proc/self/cgroup", "bob")
    machine.out(f"{systemctl} stop condor", "bob")
    assert machine.out(f"{systemctl} show --value -p Result condor", "bob") == "success"


def test_removing_stops_the_pool_and_keeps_its_files(machine):
    queue = machine.out(QUEUE)
    machine.out("dpkg --remove kuntur")
    assert not [one for one in machine.init.family() if one.name().startswith("condor")]
    machine.out("dpkg --install /srv/later.deb && systemctl start condor")
    assert machine.out(QUEUE) == queue


def test_purging_leaves_only_what_the_administrator_wrote(machine):
    machine.out("dpkg --purge kuntur")
    left = machine.out("find /etc /lib/ /usr /var -name '*condor*' -o -name '*kuntur*' "
                       "-o -path '/etc/condor/*'")
    assert sorted(left.split()) == ["/etc/condor", "/etc/condor/config.d"] + [
        f"/etc/condor/config.d/{name}.conf" for name in ("all-in-one", "site", "zz")]


def test_it_is_not_installed_over_htcondor(machine):
    control = machine.root / "srv/condor/DEBIAN/control"
    control.parent.mkdir(parents=True)
    control.write_text("Package: condor\nVersion: 23\nArchitecture: all\nMaintainer: none\n"
                       "Description: has the name of HTCondor's package\n")
    machine.out("dpkg-deb --build /srv/condor && dpkg --install /srv/condor.deb")
    assert "kuntur conflicts with condor" in machine.run("dpkg --install /srv/first.deb").stderr
