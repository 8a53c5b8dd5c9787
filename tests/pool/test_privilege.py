"""A system pool: who each process is, and what one user can do to another."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support.accounts import UNPRIVILEGED
from tests.support.pool import Pool, SystemPool
from tests.support.processes import Process
from tests.support.programs import discard
from tests.support.user import HELD, RUNNING, SANDBOXED, SLEEPER, Ev, User
from tests.support.waiting import eventually
from tests.support.wire import Connection

UNMAPPED_GID = 60000
REPORT = """
    import json, os
    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
    print(json.dumps({
        "uids": os.getresuid(), "gids": os.getresgid(), "groups": sorted(os.getgroups()),
        "capabilities": int(status["CapPrm"], 16) | int(status["CapEff"], 16),
        "fds": sorted(fd for fd in os.listdir("/proc/self/fd")
                      if os.path.exists(f"/proc/self/fd/{fd}")),
        "scratch": os.stat(os.environ["_CONDOR_SCRATCH_DIR"])[:5:4],
        "environment": sorted(os.environ)}))
"""


def test_each_job_runs_as_its_owner_with_nothing_inherited(alice, bob):
    for user in (alice, bob):
        account = user.account
        user.script("report.py", REPORT, "/usr/bin/python3")
        job = user.submit("executable = report.py", "output = out", "queue")
        assert user.finishes(job)["Owner"] == account.name
        report = json.loads(user.read("out"))
        assert not {"CONDOR_CONFIG", "KUNTUR_ADDRESS"} & set(report.pop("environment"))
        assert report == {
            "uids": [account.uid] * 3, "gids": [account.gid] * 3,
            "groups": sorted([account.gid, *account.groups]), "capabilities": 0,
            "fds": ["0", "1", "2"], "scratch": [0o40700, account.uid]}
        assert {(user.dir / name).stat().st_uid for name in ("out", "job.log")} == {account.uid}


def test_root_stays_only_in_the_master_and_the_warm_parents(system_pool, alice, bob):
    for user in (alice, bob):
        user.logs(user.submit(SLEEPER, "environment = MARKER=1", "queue"), Ev.EXECUTE)
    site = system_pool.site
    names = {0: "root", site.service.uid: "condor", site.alice.uid: "alice", site.bob.uid: "bob"}
    cast = {name: [] for name in names.values()}
    for process in system_pool.processes():
        [uid] = set(map(int, process.status("Uid")))
        role = process.read("comm").strip().removeprefix("condor_")
        cast[names[uid]].append(role)
        assert ("MARKER" in process.read("environ")) == (role == "sleep")
        if uid == 0 and role != "master":
            sockets = [os.readlink(f"/proc/{process.pid}/fd/{fd}")
                       for fd in os.listdir(f"/proc/{process.pid}/fd")]
            assert all(found[1] in process.read("net/unix")
                       for link in sockets if (found := re.match(r"socket:\[(\d+)", link)))
        if names[uid] in ("alice", "bob") and role != "sleep":
            assert os.stat(f"/proc/{process.pid}/mem").st_uid == 0, "its user could read it"
    for_a_job = {"shadow", "starter", "keeper", "sleep"}
    assert sorted(role for role in cast["root"] if role != "spare") == [
        "master", "shadow", "starter"]
    assert cast["root"].count("spare") <= 2
    assert sorted(cast["condor"]) == ["collecto", "negotiat", "router", "schedd", "startd"]
    assert set(cast["alice"]) - {"agent"} == set(cast["bob"]) - {"agent"} == for_a_job


def test_claim_passes_from_job_to_job_but_never_from_user_to_user(alice, bob):
    def submit(user):
        user.script("job.sh", "echo $(id -un) $_CONDOR_SCRATCH_DIR >> ran")
        return user.submit("executable = job.sh", "request_cpus = 16", "queue 10")

    def seen(user, column):
        return {line.split()[column] for line in user.lines("ran")}

    alice.all_finish(submit(alice), 10)
    assert len(seen(alice, 1)) == 1
    for user, job in [(user, submit(user)) for user in (alice, bob)]:
        user.all_finish(job, 10)
        assert seen(user, 0) == {user.account.name}
    assert seen(alice, 1).isdisjoint(seen(bob, 1))


def test_nobody_but_its_owner_and_root_removes_a_job(system_pool, alice, bob):
    job = alice.submit(SLEEPER, "hold = true", "queue 2")
    for words in (f"{job}.0", f"{job}", "alice", "-all", "-constraint true"):
        bob.run(f"condor_rm {words}")
    assert bob.run(f"condor_rm {job}.0").returncode == 1
    assert bob.queue() == [] and bob.statuses("-allusers") == [HELD, HELD]
    system_pool.admin.out(f"condor_rm {job}.0")
    assert "by user root" in alice.finishes(f"{job}.0")["RemoveReason"]


def test_owner_comes_from_the_connection(system_pool, alice):
    plain = "JobStatus=5\nJobUniverse=5\n"
    for forgery in ('Owner="bob"', 'oWnEr="root"', 'OSUSER="bob"', 'User=strcat("b", "ob")'):
        for body in (f"{plain}{forgery}\n\n\n", f"{plain}\n{forgery}\n\n"):
            with Connection(system_pool, "schedd", alice.account) as schedd:
                schedd.call("submit-begin")
                assert "cannot have another" in schedd.call("submit-jobs", "Commit=true\n", body)
    with Connection(system_pool, "schedd", alice.account) as schedd:
        schedd.call("submit-begin")
        schedd.call("submit-jobs", "Commit=true\n",
                    f'{plain}\nOwner\nprocid=7\nPublicClaimId="x"\n\n')
    assert alice.rows("condor_q -af Owner ProcId PublicClaimId") == [["alice", "0", "undefined"]]


def test_root_condor_and_system_accounts_cannot_submit(system_pool):
    for account, cause in [(system_pool.account, "no job as root"),
                           (system_pool.site.service, "no job as"),
                           (UNPRIVILEGED, "SERVICE_ACCOUNTS")]:
        user = User(system_pool, account)
        assert cause in user.refusal("condor_submit executable=/bin/true -queue 1")


def test_named_service_account_runs_jobs_and_a_denied_user_gets_nothing(site, running):
    pool = running(SystemPool(site, f"""
        SERVICE_ACCOUNTS = {UNPRIVILEGED.name}
        DENY_WRITE = alice@*
        ALLOW_READ = root@*
        ALLOW_WRITE = {UNPRIVILEGED.name}@*/*, alice@*
    """))
    service = User(pool, UNPRIVILEGED)
    assert service.finishes(service.submit("executable = /bin/true", "queue"))["ExitCode"] == 0
    for account in (site.alice, site.bob):
        for command in ("condor_q", "condor_status", "condor_submit executable=/bin/true -queue 1"):
            assert "permission denied" in User(pool, account).refusal(command)


def test_host_may_run_even_its_own_users_jobs_in_slot_accounts(site, running):
    pool = running(SystemPool(site, f"""
        STARTER_ALLOW_RUNAS_OWNER = false
        SLOT1_1_USER = {UNPRIVILEGED.name}
        SLOT1_USER = bob
    """))
    alice = User(pool, site.alice)
    alice.script("job.sh", "id -un; exec sleep 600")
    alice.submit(SANDBOXED, "output = out.$(Process)", "stream_output = true", "queue 3")
    eventually(lambda: sorted(sum((alice.lines(f"out.{n}") for n in range(3)), []))
               == ["bob", UNPRIVILEGED.name])
    assert "no account named absent" in pool.admin.run(
        "condor_doctor", env={"_CONDOR_SLOT_ACCOUNTS": "absent"}).stdout
    assert "only run others' jobs" in User(pool, site.bob).refusal(
        "condor_submit executable=/bin/true -queue 1")


def test_key_and_spool_are_closed_to_users_and_no_secret_is_shown(system_pool, alice):
    job = alice.submit(SLEEPER, "queue")
    alice.reaches(job, RUNNING)
    for path in ("passwords.d/POOL", "spool/job_queue.db"):
        assert "Permission denied" in alice.refusal(f"cat {system_pool.dir / path}")
    shown = alice.out("condor_q -long") + alice.out("condor_status -any -long")
    shown += system_pool.log_tails(999)
    assert "eyJ" not in shown  # how every token begins
    assert alice.out("condor_q -af ClaimId") == "undefined\n"


def test_files_are_opened_with_the_users_rights_alone(system_pool, alice):
    guarded = system_pool.admin.write("guarded", "root's own\n")
    blocker = alice.submit(SLEEPER, "request_cpus = 16", "queue")
    alice.reaches(blocker, RUNNING)
    job = alice.submit("executable = /bin/echo", "output = out", "queue")
    for name in ("out", "job.log"):
        alice.out(f"ln -sf {guarded} {name}")
    alice.out(f"condor_rm {blocker}")
    assert alice.reaches(job, HELD)["HoldReasonCode"] == 7
    assert guarded.read_text() == "root's own\n"


@pytest.fixture
def squashed():
    """The start of a command whose root has no power over files of the group UNMAPPED_GID."""
    with subprocess.Popen(["unshare", "--user", "sh", "-c", "echo; read -r end"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("root cannot make a user namespace here")
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{holder.pid}/{name}").write_text(f"0 0 {UNMAPPED_GID}")
        yield f"nsenter --user --target={holder.pid}"


def test_home_that_root_cannot_enter_serves_every_kind_of_job(site, squashed, running):
    class SquashedPool(SystemPool):
        def start(self):
            self.admin.out(f"{squashed} condor_master -pidfile {self.dir}/master.pid")

    alice = User(running(SquashedPool(site)), site.alice)
    home, alice.dir = alice.dir, alice.mkdir("work")
    os.chown(home, -1, UNMAPPED_GID)
    home.chmod(0o700)
    assert "Permission denied" in alice.pool.admin.refusal(f"{squashed} cat {alice.dir}")
    alice.script("job.sh", "cat; echo made > made.$1")
    alice.write("in", "read\n")
    kinds = {"shared": "should_transfer_files = no", "moved": "should_transfer_files = yes",
             "streamed": "should_transfer_files = yes\nstream_output = true",
             "local": "universe = local"}
    for name, line in kinds.items():
        alice.write(f"{name}.sub", f"executable = job.sh\narguments = {name}\ninput = in\n"
                                   f"output = out.{name}\n{line}\nqueue")
    alice.write("all.dag", "".join(f"JOB {name} {name}.sub\n" for name in kinds))
    assert alice.finishes(alice.submitted("condor_submit_dag all.dag"))["ExitCode"] == 0
    for name in kinds:
        assert alice.read(f"out.{name}") + alice.read(f"made.{name}") == "read\nmade\n"


def test_nothing_survives_a_job_that_kills_its_keeper(system_pool, alice):
    alice.script("job.sh", f"""
        [ -e pid ] && exit
        ln -s {system_pool.dir}/condor_config "$_CONDOR_SCRATCH_DIR/link"
        echo $$ > pid; kill -KILL $PPID; exec sleep 600
    """)
    assert alice.finishes(alice.submit("executable = job.sh", "queue"))["ExitCode"] == 0
    assert Process.find(int(alice.read("pid"))) is None
    eventually(lambda: os.listdir(system_pool.dir / "execute") == [])
    assert system_pool.admin.exists("condor_config")


def test_system_pool_stops_gracefully(site, running):
    user = User(running(SystemPool(site)), site.alice)
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    user.pool.stop(signal.SIGTERM)
    assert "shutting down" in user.logs(job, Ev.EVICTED).text


def test_root_reads_no_configuration_that_another_could_have_written(site):
    pool = SystemPool(site)
    site.alice.own(pool.dir / "config.d" / "10-test.conf")
    assert "10-test.conf" in pool.admin.refusal("condor_master")
    discard(pool.root)


def test_personal_pool_serves_its_owner_alone(site, running):
    pool = running(Pool("ALLOW_READ = *\nALLOW_WRITE = *", site.alice))
    assert "personal pool of alice" in User(pool, site.bob).refusal("condor_q")
    with Connection(pool, "schedd", site.bob) as schedd:
        assert "personal pool of alice" in schedd.call("submit-begin")


def test_allow_read_alone_keeps_others_from_reading(site, running):
    pool = running(SystemPool(site, "ALLOW_READ = alice@*"))
    assert User(pool, site.alice).queue() == []
    assert "permission denied" in User(pool, site.bob).refusal("condor_q")


def test_nobody_holds_releases_or_edits_anothers_job(alice, bob):
    job = alice.submit(SLEEPER, "queue", "hold = true", "queue")
    eventually(lambda: alice.statuses() == [RUNNING, HELD])
    for command in ("condor_hold {}", "condor_release {}", "condor_vacate_job {}",
                    "condor_qedit {} JobPrio 1", "condor_prio +1 {}"):
        bob.refusal(command.format(job))
    assert "cannot be changed" in alice.refusal(f"condor_qedit {job} oSuSeR '\"bob\"'")
    assert alice.rows("condor_q -af JobStatus JobPrio NumShadowStarts") == [
        ["2", "0", "1"], ["5", "0", "undefined"]]
