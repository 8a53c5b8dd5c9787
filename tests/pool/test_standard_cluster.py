"""The standard universe across hosts that share no files, where jobs run under a slot account."""

import os
import re

import pytest

from tests.pool.test_cluster import ACCESS_STEPS, EXECUTE_STEPS, MANAGER_STEPS, follow
from tests.support.network import Network
from tests.support.processes import Process
from tests.support.waiting import eventually

SOURCE = r"""
#include <stdio.h>
int main(void)
{
    FILE *in = fopen("tree/7", "r"), *out = fopen("counted", "w");
    int count = 0;
    while (getc(in) != EOF) count++;
    return fprintf(out, "%d\n", count) < 0;
}
"""

# Each step leaves its mark in a file, and all that it has to say in standard output.
WORK = """#!/bin/sh -e
export HOME=$PWD LC_ALL=C PATH=/usr/bin:/bin
export GIT_AUTHOR_DATE='@1 +0000' GIT_COMMITTER_DATE='@1 +0000'
step() { echo $1 >> progress; }
mkdir tree; for n in $(seq 40); do seq $((n * n * 20)) > tree/$n; done
ln tree/1 tree/hard; ln -s 2 tree/soft; chmod 750 tree/3
step tar
tar --sort=name --mtime=@1 --owner=0 --group=0 -cf tree.tar tree; md5sum tree.tar
mkdir unpacked; tar -xpf tree.tar -C unpacked; diff -r tree unpacked/tree
step git
(
    cd tree; git init -q; git config user.name n; git config user.email e; git config gc.auto 0
    git add .; git commit -qm one; git mv 4 four; git rm -q 5; git commit -qm two
    git gc -q; git fsck --strict; git status --short; git log --format=%H
)
step sqlite3
for mode in delete wal; do
    sqlite3 $mode.db "pragma journal_mode = $mode; create table t (n primary key, text);
        insert into t select value, hex(value * value) from generate_series(1, 5000);
        delete from t where n % 3 = 0; vacuum; pragma integrity_check;
        select count(*), sum(length(text)) from t;"
done
step cc
gcc -pipe -c ../count.c; gcc -static -Wl,--build-id=none count.o -o count; md5sum count
step static
./count; cat counted
"""


@pytest.fixture(scope="module")
def network(site):
    if not os.path.exists("/dev/fuse"):
        pytest.skip("this machine has no FUSE")
    with Network(["manager", "access", "node1"]) as network:
        network.add("manager", {})
        network.add("access", {"ana": 47101})
        network.add("node1", {"slot1": 47111, "ben": 47102}).out(
            "printf 'UID_DOMAIN = elsewhere\\nSLOT_ACCOUNTS = slot1\\n'"
            " > /etc/condor/config.d/30-guests.conf")
        for steps in (MANAGER_STEPS, ACCESS_STEPS, EXECUTE_STEPS):
            follow(network, steps)
        eventually(lambda: network.hosts["access"].out("condor_status -af Machine", "ana"))
        yield network


@pytest.fixture
def ana(network):
    """Runs a script of hers on the access point."""
    def run(script):
        return network.hosts["access"].out(script, "ana")

    run.home = network.hosts["access"].dir / "home" / "ana"
    yield run
    run("condor_rm -all || true")


def submit(ana, folder, lines):
    said = ana(f"cd {folder}; condor_submit -terse universe=standard output=out error=err log=log "
               f"{lines} -queue 1")
    return said.split()[0]


def finish(ana, folder, job):
    assert eventually(lambda: ana(f"condor_history {job} -af ExitCode NumJobStarts")) == "0 1\n", \
        ana(f"cat {folder}/err")
    return ana(f"cat {folder}/out {folder}/err")


def shadows(network):
    master = Process.find(int((network.hosts["access"].dir / "root/master.pid").read_text()))
    parents = {p.pid for p in master.family() if p.name() == "condor_shadow"}
    return [p for p in master.family() if p.name() == "condor_shadow" and p.parent in parents]


def test_real_programs_do_as_they_do_locally_also_when_shadows_are_killed(network, ana):
    (ana.home / "work.sh").write_text(WORK)
    (ana.home / "work.sh").chmod(0o755)
    (ana.home / "count.c").write_text(SOURCE)
    local = ana("mkdir local remote; cd local; ../work.sh")
    job = submit(ana, "remote", "executable=../work.sh remote_paths=../count.c")
    progress = ana.home / "remote" / "progress"
    for step in ("tar", "git", "sqlite3", "cc"):
        eventually(lambda: progress.exists() and step in progress.read_text().split())
        for shadow in shadows(network):
            shadow.kill()
    assert finish(ana, "remote", job) == local
    assert "\n023 (" in ana("cat remote/log")
    assert ana("find remote ! -user ana; cd remote/tree; git fsck --strict") == ""


def test_job_sees_the_rest_of_the_execute_host_which_stays_as_it_was(network, ana):
    ana("""mkdir -p deep/down; echo secret > private; cd deep/down
        echo 'pwd; id -un; hostname; ls /home /home/ana; touch ../lost /home/lost; true' > job.sh
    """)
    job = submit(ana, "deep/down", "'shell=. ./job.sh'")
    out, errors = finish(ana, "deep/down", job).split("touch", 1)
    assert out.split() == ["/home/ana/deep/down", "slot1", "node1", "/home:", "ana", "ben", "slot1",
                           "/home/ana:", "deep"]
    assert errors.count("Permission denied") == 2
    left = network.hosts["node1"].out("ls /home; grep -c fuse.kuntur /proc/mounts || true")
    assert left.split() == ["ben", "slot1", "0"]


def test_folder_of_another_that_is_closed_to_the_job_stays_so(network, ana):
    network.hosts["node1"].out("echo secret > private", "ben")
    network.hosts["access"].out("install -d -o ana /home/ben /home/ben/work")
    job = submit(ana, "/home/ben/work", "'shell=ls -A /home/ben'")
    assert finish(ana, "/home/ben/work", job) == "work\n"


def test_job_with_unsynced_changes_is_held_if_the_submit_host_has_restarted(network, ana):
    ana("mkdir -p boot; echo 0123 > boot/id")
    job = submit(ana, "boot", "'shell=echo ready; while true; do sleep 0.1; echo; done'")
    eventually(lambda: ana("cat boot/out || true"))
    network.hosts["access"].out("mount --bind /home/ana/boot/id /proc/sys/kernel/random/boot_id")
    for shadow in shadows(network):
        shadow.kill()
    assert "the submit host has restarted" in eventually(
        lambda: ana(f"condor_q {job} -held -af HoldReason"))


def test_limit_on_the_entries_of_a_folder_that_is_covered(network, ana):
    network.hosts["access"].out("install -d -o ana /home/crowd/work")
    network.hosts["node1"].out("""
        mkdir /home/crowd; mount -t tmpfs none /home/crowd; cd /home/crowd
        seq 10001 | xargs touch""")
    job = submit(ana, "/home/crowd/work", "executable=/bin/true")
    eventually(lambda: re.search("/home/crowd has more than 10000 entries",
                                 ana(f"condor_q {job} -af LastStartFailure")))
