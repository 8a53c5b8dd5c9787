"""What a site brings from HTCondor: its list of daemons, its accounts and its cluster numbers."""

import pytest

from tests.support.user import SLEEPER

POOL_CONFIG = """
    DAEMON_LIST = $(DAEMON_LIST) SHARED_PORT DEFRAG GANGLIAD
    FLOCK_TO = elsewhere.invalid
    GROUP_NAMES = group_a
"""

# The values are as HTCondor 23.9.6 prints them.
GROUP = {"Name": '"group_a"', "IsAccountingGroup": "true", "Priority": "500.0520000000001",
         "PriorityFactor": "0.0", "WeightedAccumulatedUsage": "13.0"}
USUAL = {"Name": '"group_a.ann@DOMAIN"', "IsAccountingGroup": "false", "Priority": "8000.0",
         "PriorityFactor": "1000.0", "WeightedAccumulatedUsage": "13.0", "Ceiling": "-1",
         "Floor": "0", "BeginUsageTime": "1798283193", "LastUsageTime": "1798283198"}
SLOWED = USUAL | {"Name": '"bob@DOMAIN"', "Priority": "31248.4924875006", "Ceiling": "7",
                  "PriorityFactor": "2499.999999", "WeightedAccumulatedUsage": "359999.999923"}


def an_ad_each(*accounts):
    return "\n".join("".join(f"{name} = {value}\n" for name, value in account.items())
                     for account in accounts)


def one_ad_for_all(*accounts):
    return "".join(sorted([f"NumSubmittors = {len(accounts)}\n"] + [
        f"{name}{number} = {value}\n"
        for number, account in enumerate(accounts, 1) for name, value in account.items()]))


def accounts_in(user, domain):
    return {ad["Name"].split("@")[0]: ad for ad in user.ads("condor_userprio -allusers")
            if ad["Name"].endswith(domain)}


@pytest.mark.parametrize("form", [an_ad_each, one_ad_for_all])
def test_accounts_are_imported(user, form):
    domain = form.__name__
    user.write("old", form(GROUP, USUAL, SLOWED).replace("DOMAIN", domain).replace("\n", "\r\n"))
    assert "of 2 submitters" in user.out("condor_userprio -import old")
    user.pool.admin.write("config.d/20-factor.conf", "DEFAULT_PRIO_FACTOR = 100")
    user.out("condor_restart -negotiator")
    accounts = accounts_in(user, domain)
    user.pool.admin.write("config.d/20-factor.conf", "")
    user.out("condor_reconfig")
    ann, bob = accounts["group_a.ann"], accounts["bob"]
    assert (ann["PriorityFactor"], ann["BeginUsageTime"]) == (100, 1798283193)
    assert (bob["PriorityFactor"], bob["Ceiling"]) == (2500, 7)
    assert [ann["Priority"], bob["Priority"], bob["WeightedAccumulatedUsage"]] == pytest.approx(
        [800, 31248, 360000], rel=0.01)


@pytest.mark.parametrize("text, complaint", [
    (an_ad_each(USUAL, SLOWED | {"PriorityFactor": "-3"}), "bob@DOMAIN: PriorityFactor is"),
    (one_ad_for_all(USUAL, SLOWED).rsplit("Weighted", 1)[0], "WeightedAccumulatedUsage2 is miss"),
    ("Last Priority Update: 12/26 11:06\n", "-allusers -long"),
    ("", "no submitters"),
])
def test_bad_file_imports_nothing(user, text, complaint):
    user.write("old", text)
    assert complaint in user.refusal("condor_userprio -import old")
    assert not accounts_in(user, "DOMAIN")


def test_needless_daemons_and_flocking_are_each_warned_of_once(pool):
    log = pool.log("MasterLog").split(" has asked for ")[0]  # a reconfiguration repeats them
    assert log.count("SHARED_PORT, DEFRAG, GANGLIAD") == log.count("DEFRAG") == 1
    assert log.count("does not act on FLOCK_TO") == 1


def test_cluster_numbers_can_be_raised_but_never_go_back(user):
    for lowest, expected in ((900000, 900000), (5, 900001)):
        user.pool.admin.write("config.d/20-ids.conf", f"SCHEDD_CLUSTER_INITIAL_VALUE = {lowest}")
        user.out("condor_restart -schedd")
        assert user.submit(SLEEPER, "hold = true", "queue") == expected
