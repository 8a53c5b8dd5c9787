"""Running a pool: its logs, settings from afar, vanished machines, backups and the doctor."""

import fcntl
import os
import re
import signal
import socket

import pytest

from tests.support.pool import ExecuteHost, Pool
from tests.support.programs import discard
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

POOL_CONFIG = """
    MAX_SCHEDD_LOG = 100 Kb
    MAX_NUM_SCHEDD_LOG = 2
    MAX_NEGOTIATOR_LOG = 1 sec
    MAX_NUM_NEGOTIATOR_LOG = 100
    ENABLE_PERSISTENT_CONFIG = true
    ENABLE_RUNTIME_CONFIG = true
    SETTABLE_ATTRS_ADMINISTRATOR = START, Site*, MAX_*, SETTABLE*, *LOG, USER_JOB_WRAPPER
"""


def test_logs_rotate_and_keep_so_many_files(user):
    logs = user.pool.dir / "log"
    for word in ("first", "second", "third"):
        with open(logs / "SchedLog", "a+") as log:
            fcntl.lockf(log, fcntl.LOCK_SH)  # as every writer does
            log.write(f"{word} filler\n" * 10000)
        eventually(lambda: (logs / "SchedLog").stat().st_size < 100000)
    assert sorted(path.name for path in logs.glob("SchedLog*")) == [
        "SchedLog", "SchedLog.old", "SchedLog.old.2"]
    assert user.out("condor_fetchlog SCHEDD.old").count("third filler\n") == 10000
    assert user.out("condor_fetchlog schedd.old.2").count("second filler\n") == 10000
    user.out("condor_reconfig")
    assert re.fullmatch(r"(\d{4}-.*\n)+", user.pool.log("SchedLog"))
    eventually(lambda: (logs / "NegotiatorLog.old").exists())


@pytest.mark.parametrize("command, complaint", [
    ("condor_fetchlog SCHEDD/../../passwords.d/POOL", "there is no log named"),
    ("condor_fetchlog STARTD.old/../../passwords.d/POOL", "there is no log named"),
    ("condor_fetchlog STARTD.old", "No such file"),
    ("condor_fetchlog nowhere STARTD", "knows no master named nowhere"),
    ("condor_fetchlog", "name a host and a log"),
    ("condor_config_val -set 'SiteA = 1'", "the master may be root"),
    ("condor_config_val -startd -set 'RANK = 1'", "not in SETTABLE_ATTRS_ADMINISTRATOR"),
    ("condor_config_val -startd -set 'START = (('", "ClassAd expression"),
    ("condor_config_val -startd -rset 'START = true\ninclude command : id'", "one line"),
    ("condor_config_val -startd -set 'Site A = 1'", "not the name of a knob"),
    ("condor_config_val -startd -set 'SETTABLE_ATTRS_ADMINISTRATOR = *'", "only in the config"),
    ("condor_config_val -startd -set 'startd.STARTD_LOG = /x'", "only in the config"),
    ("condor_config_val -startd -set 'MAX_STARTD_LOG = 1'", "only in the config"),
    ("condor_backup -restore /dev/null", "the schedd is running"),
])
def test_bad_request_is_refused(user, command, complaint):
    assert complaint in user.refusal(command)
    assert not list((user.pool.dir / "spool").glob("overrides.STARTD"))


def test_set_outlasts_a_restart_and_rset_does_not(user):
    def values():
        return user.run("condor_config_val -schedd SiteKept SitePassing").stdout.split()

    said = user.out("condor_config_val -schedd -set 'SiteKept = 1' 'sitekept=$(NUM_CPUS)'")
    assert said.startswith('Successfully set configuration "SiteKept = 1" on schedd ')
    user.out("condor_config_val -schedd -rset 'SitePassing = 2'")
    assert values() == []
    user.out("condor_reconfig")
    assert values() == ["16", "2"]
    user.out("condor_restart -schedd")
    assert values() == ["16"]
    user.out("condor_config_val -schedd -unset SITEKEPT")
    user.out("condor_reconfig")
    assert values() == []


def test_execute_host_is_managed_from_afar_and_missed_only_if_it_vanishes(user, running):
    def names(option):
        return user.out(f"condor_status {option} -af Name -constraint 'regexp(\"far\", Name)'")

    far = running(ExecuteHost(user.pool, "far@host", POOL_CONFIG + "    START = true"))
    slot = eventually(lambda: names(""))
    (far.dir / "log" / "StarterLog.old").write_bytes(
        text := b"".join(b'%d "a\\" \xff\xc3\xa9\n' % n for n in range(150000)))
    fetched = eventually(lambda: user.run("condor_fetchlog far@host STARTER.old").stdout)
    assert fetched.encode(errors="surrogateescape") == text
    user.out("condor_config_val -name far@host -startd -rset 'START = false'")
    user.out("condor_reconfig far@host")
    eventually(lambda: user.slots('StartdName == "far@host" && Start =?= false'))
    far.admin.out("condor_off -startd")
    eventually(lambda: not names(""))
    assert not names("-absent")

    far.admin.out("condor_on -startd")
    eventually(lambda: names(""))
    family = far.processes()
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in family:
            process.kill(number)
    assert eventually(lambda: names("-absent")) == slot and not names("")
    assert user.rows("condor_status -absent")[0][3:] == ["Went", "Absent", "Will", "Forget"]
    eventually(lambda: any(slot.strip().encode() in path.read_bytes()
                           for path in (user.pool.dir / "spool").glob("absent.db*")))
    user.out("condor_restart -collector")
    assert names("-absent") == slot
    eventually(lambda: not any(process.is_alive() for process in family))
    far.start()
    eventually(lambda: names(""))
    assert not names("-absent")


def test_vanished_machine_is_forgotten_in_time(own_pool):
    user = own_pool("ABSENT_EXPIRE_ADS_AFTER = 3")
    master = user.pool.master()
    master.kill(signal.SIGSTOP)  # or it would start another
    try:
        user.pool.daemon("condor_startd").kill()
        eventually(lambda: "has vanished" in user.pool.log("CollectorLog"))
        eventually(lambda: user.out("condor_status -absent -af Name") == "")
    finally:
        master.kill(signal.SIGCONT)


def test_backup_of_a_busy_queue_is_restored_after_the_queue_is_lost(own_pool):
    user = own_pool("SCHEDD_CLUSTER_INITIAL_VALUE = 4711")
    spool = user.pool.dir / "spool"
    runner = user.submit(SLEEPER, "queue")
    held = user.submit(SLEEPER, "hold = true", f'+Pad = "$(Process){"x" * 20000}"', "queue 200")
    idle = user.submit("executable = /bin/true", "requirements = Go", "queue")
    assert (runner, held) == (4711, 4712)
    user.logs(runner, Ev.EXECUTE)
    with user.start(f"condor_qedit {held} Edited true") as editor:
        path = user.out("condor_backup").strip()
        assert editor.wait() == 0
    assert os.stat(path).st_mode & 0o077 == 0
    whole = open(path, "rb").read()
    later = user.submit(SLEEPER, "hold = true", "queue")

    user.out("condor_off -schedd")
    before = (spool / "job_queue.db").read_bytes()
    for bad in (whole[:len(whole) // 2], b"", b"words\n"):
        user.write("bad", bad)
        assert "the queue is unchanged" in user.refusal("condor_backup -restore bad")
    assert (spool / "job_queue.db").read_bytes() == before
    (spool / "job_queue.db").unlink()  # its write-ahead log stays, and has to be kept out
    user.write("copy", whole)
    user.out("condor_backup -restore copy")
    user.out("condor_on -schedd")

    assert user.statuses() == [RUNNING] + [HELD] * 200 + [IDLE]
    user.logs(runner, Ev.RECONNECTED)
    assert user.life(runner) == [Ev.SUBMIT, Ev.EXECUTE]
    user.out(f"condor_qedit {idle} Requirements true")
    assert user.finishes(idle)["ExitCode"] == 0
    assert user.submit(SLEEPER, "hold = true", "queue") > later


def test_only_an_administrator_operates_and_no_setting_reaches_root(system_pool, alice):
    for command in ("condor_fetchlog SCHEDD", "condor_backup",
                    "condor_config_val -startd -set 'START = false'"):
        assert "ADMINISTRATOR" in alice.refusal(command)
    root = system_pool.admin
    root.out("condor_config_val -startd -set 'USER_JOB_WRAPPER = /bin/false'")
    root.out("condor_restart -startd")
    assert root.out("condor_config_val -startd USER_JOB_WRAPPER") == "/bin/false\n"
    assert alice.finishes(alice.submit("executable = /bin/true", "queue"))["ExitCode"] == 0

    held = alice.submit(SLEEPER, "hold = true", "queue")
    path = root.out("condor_backup").strip()
    alice.empty_the_queue()
    root.out("condor_off -schedd")
    assert "another account" in alice.refusal("condor_backup -restore /dev/null")
    root.out(f"condor_backup -restore {path}")
    root.out("condor_on -schedd")
    assert alice.statuses(held) == [HELD]


def test_doctor_passes_a_sound_pool_and_its_remedies_work(system_pool, alice):
    root = system_pool.admin
    report = root.out("condor_doctor")
    for topic in ("folders", "secrets", "daemons", "manager"):
        assert f"ok       {topic}: " in report
    assert "cgroups: " in report and "another account's" in alice.out("condor_doctor")

    os.chown(system_pool.dir / "log", 0, 0)
    (system_pool.dir / "execute").chmod(0o777)
    (system_pool.dir / "passwords.d" / "POOL").chmod(0o644)
    root.out("condor_off -negotiator")
    done = root.run("condor_doctor")
    remedies = re.findall(r"To mend it: ((?:chown|chmod|condor_on) .*)", done.stdout)
    assert done.returncode == 1 and "Errors: 3." in done.stdout and len(remedies) == 4
    for remedy in remedies:
        root.out(remedy)
    assert root.out("condor_doctor") == report


@pytest.mark.parametrize("config, findings", [
    ("COLLECTOR_HOST = 127.0.0.1:{taken}\nNUM_CPU = 2",
     ["did you mean NUM_CPUS", "master is not running", "port {taken} of 127.0.0.1 cannot be had"]),
    ("COLLECTOR_HOST = 127.0.0.1:{closed}\nDAEMON_LIST = MASTER STARTD\nSPOOL = /proc/spool",
     ["cannot be made in /proc", "condor_join", "ERROR    manager: "]),
    ("if", ["ERROR    configuration: "]),
])
def test_doctor_says_why_a_host_would_not_work(config, findings):
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = {"taken": taken.getsockname()[1], "closed": closed.getsockname()[1]}
        pool = Pool(config.format(**ports))
        done = pool.admin.run("condor_doctor")
    discard(pool.root)
    assert done.returncode == 1
    for finding in findings:
        assert finding.format(**ports) in done.stdout
