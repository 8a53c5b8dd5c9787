"""Who may use an accounting group."""

import pytest

from tests.support.pool import Pool, SystemPool
from tests.support.user import OWNER, SLEEPER, User

POOL_CONFIG = f"""
    use FEATURE : AssignAccountingGroup($(LOCAL_DIR)/groups.map)
    PROTECTED_JOB_ATTRS = Tier
    SCHEDD_CLASSAD_USER_MAP_NAMES = $(SCHEDD_CLASSAD_USER_MAP_NAMES) Rooms
    CLASSAD_USER_MAPDATA_Rooms @=end
        * {OWNER} attic
    @end
"""
RULES = f"* {OWNER} physics, Chemistry\n* someone art\n"
HELD_JOB = SLEEPER + "hold = true\n"


@pytest.fixture(scope="module")
def pool():
    pool = Pool(POOL_CONFIG)
    pool.admin.write("groups.map", RULES)
    with pool:
        yield pool


@pytest.fixture
def remap(user):
    """remap(text) rewrites the map for the length of a test."""
    yield lambda text: user.pool.admin.write("groups.map", text)
    user.pool.admin.write("groups.map", RULES)
    user.out("condor_reconfig")


def charged(user, job):
    return {tuple(row) for row in user.rows(
        f"condor_q {job} -af AcctGroup AcctGroupUser AccountingGroup")}


def only(group):
    return {(group, OWNER, f"{group}.{OWNER}")}


@pytest.mark.parametrize("wish, group, is_warned", [
    ("", "physics", False),
    ("accounting_group = chemistry", "Chemistry", False),
    ("accounting_group = chemistry\nmax_materialize = 1", "Chemistry", False),
    ("accounting_group_user = someone", "physics", True),
    ('+AccountingGroup = "art.someone"', "physics", True),
    ('+accountinggroup = strcat("art.", "someone")\nmax_materialize = 1', "physics", True),
    ('+AcctGroup = time() > QDate + 5 ? "art" : "physics"', "physics", False),
    ('+AcctGroupUser = "someone"\n+RequestedAcctGroup = "physics"', "physics", False),
])
def test_job_is_charged_to_its_owner_in_a_group_of_theirs(user, wish, group, is_warned):
    user.write("job.sub", f"{HELD_JOB}{wish}\nqueue 2\n")
    done = user.run("condor_submit job.sub")
    assert done.returncode == 0 and ("whatever" in done.stderr) == is_warned
    assert charged(user, "") == only(group)


@pytest.mark.parametrize("wish", [
    "accounting_group = art\nqueue",
    '+AcctGroup = "art"\n+RequestedAcctGroup = "physics"\nqueue',
    "accounting_group = $(g)\nmax_materialize = 1\nqueue g in physics, art",
])
def test_group_of_others_is_refused(user, wish):
    user.write("job.sub", f"{HELD_JOB}{wish}\n")
    assert "not use the group art; theirs are physics,Chemistry" in user.refusal(
        "condor_submit job.sub")
    assert user.queue() == []


def test_group_cannot_be_changed_in_the_queue_or_by_the_job(user):
    user.script("job.sh", """
        for name in Mine AcctGroup acctgroupuser AccountingGroup Tier; do
            condor_chirp set_job_attr $name '"art"' && echo $name
        done > changed
    """)
    job = user.submit("executable = job.sh", "+WantIOProxy = true", "getenv = true", "hold = true",
                      "queue")
    for name in ("AcctGroup", "acctgroupuser", "AccountingGroup"):
        assert "IMMUTABLE_JOB_ATTRS" in user.refusal(f"""condor_qedit {job} {name} '"art"'""")
    user.out(f"condor_qedit {job} Tier 1")  # the owner of a personal pool is a queue super user
    user.out(f"condor_release {job}")
    ad = user.finishes(job)
    assert user.lines("changed") == ["Mine"]
    assert (ad["AccountingGroup"], ad["Tier"]) == (f"physics.{OWNER}", 1)


def test_map_is_read_again_and_a_bad_one_leaves_the_old(user, remap):
    user.pool.admin.write("more.map", f"\ufeff# saved elsewhere\r\n*\t/^{OWNER}$/\tart \r\n")
    remap("@include more.map")
    user.out("condor_reconfig")
    assert charged(user, user.submit(HELD_JOB, "queue")) == only("art")

    remap(f"* someone art\n{OWNER} physics\n")
    assert "groups.map, line 2: a rule has three parts" in user.refusal("condor_reconfig")
    assert "groups.map, line 2" in user.run("condor_config_val -check").stdout
    assert charged(user, user.submit(HELD_JOB, "queue")) == only("art")

    remap("* someone art\n")
    user.out("condor_reconfig")
    assert f"{OWNER} is in no accounting group" in user.refusal("condor_submit job.sub")


@pytest.mark.parametrize("knob", ["JOB_TRANSFORM_NAMES", "SUBMIT_REQUIREMENT_NAMES",
                                  "IMMUTABLE_JOB_ATTRS"])
def test_later_line_cannot_undo_the_enforcement_unnoticed(user, knob):
    user.pool.admin.write("config.d/20.conf", f"{knob} =\n")
    said = user.refusal("condor_reconfig")
    user.pool.admin.write("config.d/20.conf", "")
    assert f"20.conf, line 1: {knob} has lost" in said


def test_map_in_the_configuration_serves_any_expression(user):
    job = user.submit(HELD_JOB, "queue")
    assert user.out("""condor_q -constraint 'userMap("Rooms", Owner) == "attic"' -af ClusterId"""
                    ) == f"{job}\n"


def test_protected_attribute_is_for_super_users(running, site):
    pool = running(SystemPool(site, "PROTECTED_JOB_ATTRS = Tier JobPrio"))
    alice = User(pool, site.alice)
    job = alice.submit(HELD_JOB, "queue")
    for command in (f"condor_qedit {job} tier 1", f"condor_prio +1 {job}"):
        assert "PROTECTED_JOB_ATTRS" in alice.refusal(command)
        pool.admin.out(command)
    assert alice.rows(f"condor_q {job} -af Tier JobPrio") == [["1", "1"]]
