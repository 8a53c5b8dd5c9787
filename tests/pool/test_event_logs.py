"""Where events go besides the job's own text log, and in what forms."""

import json
import os
import random
import re
import time
import xml.etree.ElementTree as xml
from collections import Counter

import pytest

from tests.support.pool import Pool, static_slots
from tests.support.user import EVENT, HELD, OWNER, SLEEPER, Ev, User
from tests.support.waiting import eventually

POOL_CONFIG = """
EVENT_LOG = $(LOG)/EventLog
EVENT_LOG_FORMAT_OPTIONS = json, UTC, SUB_SECOND
EVENT_LOG_JOB_AD_INFORMATION_ATTRS = Owner
Colour = "green"
STARTD_ATTRS = Colour
"""
NO_BACKOFF = "MASTER_BACKOFF_CONSTANT = 0\nMASTER_BACKOFF_FACTOR = 0\n"
QUICK = "executable = /bin/true\n"


def json_events(text):
    return [json.loads(event) for event in re.findall(r"^{$.*?^}$", text, re.M | re.S)]


def test_a_log_in_xml_is_waited_on(user):
    job = user.submit("executable = /bin/false", "log_xml = true", "queue")
    assert user.out("condor_wait job.log") == "All jobs done.\n"
    events = [{a.get("n"): a[0].text for a in ad}
              for ad in xml.fromstring(f"<log>{user.read('job.log')}</log>")]
    assert [events[0]["MyType"], events[-1]["MyType"]] == ["SubmitEvent", "JobTerminatedEvent"]
    assert (events[-1]["Cluster"], events[-1]["ReturnValue"]) == (str(job), "1")
    assert events[-1]["RunLocalUsage"] == "Usr 0 00:00:00, Sys 0 00:00:00"


def test_a_workflows_log_is_text_and_has_a_mask(user):
    job = user.submit(QUICK, "log_xml = true", "dagman_log = nodes.log",
                      '+DAGManNodesMask = "0, 5"', "job_ad_information_attrs = Cmd", "queue")
    assert user.events(job, "nodes.log")[0].code == Ev.SUBMIT
    user.finishes(job)
    assert [event.code for event in user.events(job, "nodes.log")] == [Ev.SUBMIT, Ev.TERMINATED]


def test_one_file_named_as_both_logs_has_each_event_once(user):
    job = user.submit(QUICK, "dagman_log = job.log", "queue")
    user.finishes(job)
    assert user.life(job) == [Ev.SUBMIT, Ev.EXECUTE, Ev.TERMINATED]


def test_attributes_of_the_job_and_the_slot_are_logged(user):
    job = user.submit(QUICK, "+Twice = 2 * NumJobStarts", "request_memory = 256",
                      "job_ad_information_attrs = Twice, Absent",
                      "ulog_execute_attrs = Colour Absent", "queue")
    user.finishes(job)
    events = user.events(job)
    assert {event.code for event in events[1::2]} == {28} and len(events) % 2 == 0
    assert "\nTwice = 0\n" in events[1].text and "\nTwice = 2\n" in events[-1].text
    assert 'TriggerEventTypeName = "ULOG_JOB_TERMINATED"' in events[-1].text
    started = user.logs(job, Ev.EXECUTE).text
    assert '\tColour = "green"\n' in started and "\tMemory = 256\n" in started
    assert "Absent" not in user.read("job.log")


def test_the_sites_log_has_jobs_with_no_log_of_their_own(user):
    job = user.submit(SLEEPER, "log =", "hold = true", "queue")
    user.out(["condor_rm", "-reason", "two\nlines", str(job)])
    path = user.pool.dir / "log/EventLog"

    def events():
        found = json_events(path.read_text()) if path.exists() else []
        return [event for event in found if event["Cluster"] == job]

    eventually(lambda: len(events()) == 4)
    submitted, information, aborted, _ = events()
    assert submitted["MyType"] == "SubmitEvent" and information["Owner"] == OWNER
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", aborted["EventTime"])
    assert "two\nlines" in aborted["Reason"] and path.stat().st_mode & 0o777 == 0o644


def test_each_event_is_in_each_log_once_across_crashes_and_rotations(own_pool):
    user = own_pool(NO_BACKOFF + static_slots(4) + """
        DEFAULT_USERLOG_FORMAT_OPTIONS = JSON
        EVENT_LOG = $(LOG)/EventLog
        EVENT_LOG_MAX_SIZE = 3000
        EVENT_LOG_MAX_ROTATIONS = 1000
    """)
    print("seed", seed := random.randrange(1 << 32))
    dice = random.Random(seed)
    user.submit("executable = /bin/sleep", "arguments = 0.02", "dagman_log = nodes.log",
                "queue 100")
    for _ in range(5):
        time.sleep(dice.uniform(0.02, 0.2))
        schedd = eventually(lambda: user.pool.daemon("condor_schedd"))
        schedd.kill()
        eventually(lambda: user.pool.daemon("condor_schedd") not in (None, schedd))
    user.all_finish("", 100)
    user.pool.stop()

    own = [(event["EventTypeNumber"], event["Proc"]) for event in json_events(user.read("job.log"))]
    files = sorted(user.pool.dir.glob("log/EventLog*"), key=lambda f: -int(f.suffix[1:] or 0))
    site = [(int(code), int(proc)) for path in files
            for code, _, proc, _ in EVENT.findall(path.read_text())]
    assert site == own == [(event.code, event.proc) for event in user.events(log="nodes.log")]
    assert Counter(code for code, _ in own)[Ev.TERMINATED] == 100 and len(files) > 10


def test_one_rotated_file_is_called_old(own_pool):
    user = own_pool("EVENT_LOG = $(LOG)/EventLog\nMAX_EVENT_LOG = 1\n")
    for _ in range(3):
        job = user.submit(SLEEPER, "hold = true", "queue")
    old = user.pool.dir / "log/EventLog.old"
    eventually(lambda: old.exists() and f"000 ({job:03}." in old.read_text())
    assert len(EVENT.findall(old.read_text())) == 1
    assert {path.suffix for path in old.parent.glob("EventLog*")} <= {"", ".old"}


def test_a_site_log_that_cannot_be_written_stops_no_job(own_pool):
    user = own_pool("EVENT_LOG = /no/such/EventLog\n")
    user.finishes(user.submit(QUICK, "queue"))
    eventually(lambda: "cannot open the job log /no/such/EventLog" in user.pool.log("SchedLog"))


class Post:
    """A pool whose mail programs are scripts, which file each letter as letter.N."""

    def __init__(self, pool):
        self.office = User(pool)
        self.office.script(pool.dir / "stand-in", f"""
            cd {self.office.dir}
            [ ! -e busy ] || {{ rm busy; exit 75; }}
            {{ echo "$(id -un) $*"; cat; }} > draft; mv draft letter.$(ls | grep -c letter)
        """)

    def letters(self, count):
        eventually(lambda: self.office.exists(f"letter.{count - 1}"))
        assert len([name for name in os.listdir(self.office.dir) if "letter" in name]) == count
        return [self.office.read(f"letter.{index}") for index in range(count)]


@pytest.fixture(scope="module")
def mail_pool():
    with Pool("SENDMAIL = $(LOCAL_DIR)/stand-in\nMAIL = /bin/false\nEMAIL_DOMAIN = example.org\n"
              "MAIL_FROM = pool@example.org\n") as pool:
        yield pool


def test_each_level_of_notification(mail_pool):
    post, user = Post(mail_pool), User(mail_pool)
    wanted = []
    for level, program, news in [
            ("never", "/bin/false", None), ("error", "/bin/true", None),
            ("error", "/bin/false\nsuccess_exit_code = 1", None),
            ("error", "/bin/false", "exited normally with status 1"),
            ("start", "/bin/true", "has started"),
            ("complete", "/bin/true", "exited normally with status 0"),
            ("always", "/bin/sh\narguments = \"-c 'kill -9 $$'\"", "was killed by signal 9")]:
        job = user.submit(f"executable = {program}", f"notification = {level}", "queue")
        user.finishes(job)
        wanted += [f"Subject: [Kuntur] Condor Job {job}.0 {news}"] if news else []
    user.out(f"condor_hold {user.submit(SLEEPER, 'notification = always', 'queue')}")
    job = user.submit(QUICK, "notification = error", "on_exit_hold = true",
                      'on_exit_hold_reason = "look at it"', "queue")
    user.reaches(job, HELD)
    wanted.append(f"Subject: [Kuntur] Condor Job {job}.0 is held")

    letters = post.letters(len(wanted))
    assert [letter.splitlines()[3] for letter in letters] == wanted
    assert letters[0].startswith(
        f"{OWNER} -t -i\nFrom: pool@example.org\nTo: {OWNER}@example.org\n")
    assert "look at it" in letters[-1]


def test_a_users_addresses_are_checked_and_a_busy_program_is_tried_again(mail_pool):
    post, user = Post(mail_pool), User(mail_pool)
    post.office.write("busy")
    warnings = user.run("condor_submit", QUICK + """
        notification = complete
        notify_user = ann, -oQ/tmp |cat <bob@b.example>
        +Note = strcat("a", "b")
        email_attributes = Note, ExitCode
        queue
    """).stderr
    assert "is not an e-mail address" in warnings
    (letter,) = post.letters(1)
    assert "\nTo: ann@example.org, bob@b.example\n" in letter
    assert '\nNote = "ab"\n' in letter and "\nExitCode = 0\n" in letter


def test_mail_is_used_where_there_is_no_sendmail(own_pool):
    user = own_pool("SENDMAIL = /no/such\nMAIL = $(LOCAL_DIR)/stand-in\nUID_DOMAIN = example.org\n"
                    "JOB_DEFAULT_NOTIFICATION = complete\n")
    post = Post(user.pool)
    job = user.submit(QUICK, "queue")
    assert post.letters(1)[0].startswith(
        f"{OWNER} -s [Kuntur] Condor Job {job}.0 exited normally with status 0 "
        f"{OWNER}@example.org\nJob {job}.0 exited")


def test_a_host_with_no_mail_program_says_so(own_pool):
    user = own_pool("SENDMAIL = /no/such\nMAIL =\n")
    done = user.run("condor_submit", QUICK + "notification = complete\nqueue\n")
    assert done.returncode == 0 and "this host cannot send e-mail" in done.stderr
    eventually(lambda: "neither SENDMAIL nor MAIL" in user.pool.log("SchedLog"))
