"""condor_status's own views, on ads from a file."""

import pytest

from tests.commands.sample_ads import NOON, SLOTS, long_form, slot

TOTALS = [
    "",
    "               Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle",
    "",
    "  X86_64/LINUX     3     0       1         2       0          0      0        0      0",
    "",
    "         Total     3     0       1         2       0          0      0        0      0",
]


@pytest.fixture
def status(shell):
    def run(options="", ads=SLOTS):
        shell.write("ads", long_form(*ads))
        text = shell.out(f"condor_status -ads ads {options}")
        return [line.rstrip() for line in text.splitlines()]

    return run


def test_slots_and_their_totals(status):
    assert status() == [
        "Name               OpSys      Arch   State     Activity LoadAv Mem   ActvtyTime",
        "",
        "slot1@node2        LINUX      X86_64 Unclaimed Idle      0.250 3072  0+00:01:30",
        "slot1_1@node2      LINUX      X86_64 Claimed   Busy      0.250 1024  0+00:01:30",
        "slot1@node10       LINUX      X86_64 Unclaimed Idle      0.250 4096  0+00:01:30",
        *TOTALS]
    assert status("-total") == TOTALS


def test_no_ads_print_nothing(status):
    assert status("-constraint false") == status("-constraint false -af:h Name") == []


@pytest.mark.parametrize("options, names", [
    ("-avail", "slot1@node2 slot1@node10"),
    ("-claimed", "slot1_1@node2"),
    ("-run", "slot1_1@node2"),
    ("-compact", "slot1@node2 slot1@node10"),
    ("node2", "slot1@node2 slot1_1@node2"),
    ("slot1@node10 slot1_1@node2", "slot1_1@node2 slot1@node10"),
    ("node", ""),
    ("-sort Memory", "slot1_1@node2 slot1@node2 slot1@node10"),
    ("-sort State -sort 0-Cpus -limit 2", "slot1_1@node2 slot1@node10"),
    ("-sort no", "slot1@node10 slot1_1@node2 slot1@node2"),
])
def test_selection_and_order(status, options, names):
    assert status(f"{options} -af Name") == names.split()


def test_a_slot_has_no_job_id(status):
    assert status("node10 -af:j Name") == ["slot1@node10"]


def test_a_host_needs_no_domain(status):
    ads = [slot("slot1@a.example.org"), slot("slot1@ab.example.org")]
    assert status("a -af Name", ads) == status("slot1@a -af Name", ads) == ["slot1@a.example.org"]


def test_a_full_partitionable_slot_is_not_available(status):
    assert status("-avail", [slot("slot1@a", PartitionableSlot=True, Cpus=0)]) == []


def test_compact_has_a_line_a_machine(status):
    assert status("-compact")[:4] == [
        "Machine      Platform     Slots Cpus Gpus  TotalGb FreCpu  FreeGb  CpuLoad ST Jobs/Min"
        " MaxSlotGb",
        "",
        "node2        x64/Debian12     1    4    0     4.00      3     3.00    0.25 **     0.00"
        "      1.00",
        "node10       x64/Debian12     1    4    0     4.00      4     4.00    0.25 Ui     0.00"
        "      4.00"]


def test_claimed_and_state(status):
    assert status("-claimed")[2].split() == (
        "slot1_1@node2 LINUX X86_64 0.250 ana@example.org login".split())
    assert status("-state node10")[2].split() == (
        "slot1@node10 4 4096 0.250 ? Unclaimed 0+00:01:30 Idle 0+00:01:30".split())


def test_schedds(status):
    ads = [{"Name": name, "Machine": name, "TotalRunningJobs": 2, "TotalIdleJobs": 30,
            "TotalHeldJobs": 0} for name in "ba"]
    assert status("-schedd", ads) == [
        "Name            Machine      RunningJobs   IdleJobs   HeldJobs",
        "",
        "a               a                      2         30          0",
        "b               b                      2         30          0",
        "",
        "                TotalRunningJobs      TotalIdleJobs      TotalHeldJobs",
        "", "",
        "         Total                 4                 60                  0"]


def test_a_submitter_is_summed_over_schedds(status):
    ads = [{"Name": "ana@example", "ScheddName": name, "RunningJobs": 1, "IdleJobs": 2,
            "HeldJobs": 3} for name in "ab"]
    assert status("-submitters -total", ads) == [
        "", "           RunningJobs   IdleJobs   HeldJobs",
        "", "ana@example          2          4          6",
        "", "      Total          2          4          6"]


def test_a_master_is_the_last_line_as_ehive_reads_it(status):
    ad = {"Name": "head", "CondorVersion": "$CondorVersion: 24.0.0 x $", "DetectedCpus": 2,
          "DetectedMemory": 2048, "DaemonStartTime": NOON, "LastHeardFrom": NOON + 5}
    assert status("-master", [ad])[-1].split() == "head 24.0.0 2 2.0 GB 0+00:00:05".split()


@pytest.mark.parametrize("view", ["-slots", "-state", "-compact", "-schedd", "-submitters",
                                  "-master", "-startd", "-negotiator", "-collector", "-any"])
def test_every_view_copes_with_an_odd_ad(status, view):
    lines = status(view, [{"Name": "odd\x1b", "Machine": "odd\x1b", "Arch": "\x1b", "OpSys": "x"}])
    assert r"odd\x1b" in lines[2] and "\x1b" not in "".join(lines)


@pytest.mark.parametrize("options, cause", [
    ("-schedd -master", "only one of -schedd and -master"),
    ("-schedd -compact", "are for slots"),
    ("-master -total", "no totals"),
])
def test_mistakes_are_named(shell, options, cause):
    assert cause in shell.refusal(f"condor_status {options}")
