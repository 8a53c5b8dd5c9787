"""condor_q -analyze and -better-analyze, on jobs and slots from files."""

import re

import pytest

from tests.commands.sample_ads import SLOTS, Expr, job, long_form, slot

FITS = "TARGET.Cpus >= RequestCpus && TARGET.Memory >= RequestMemory"


@pytest.fixture
def analyze(shell):
    def run(slots=SLOTS, options="-better-analyze", requirements=FITS, **attributes):
        shell.write("jobs", long_form(job(7, 0, Requirements=Expr(requirements), **attributes)))
        shell.write("slots", long_form(*slots))
        return shell.out(f"condor_q -jobads jobs -slotads slots {options}")

    return run


def counts(text):
    """Rejected by the job, rejecting it, busy with the owner's jobs, with others', and free."""
    return [int(count) for count in re.findall(r"^ +(\d+) slots ", text, re.MULTILINE)]


def sentence(text):
    return re.search(r"^007\.000:  Job (.*)", text, re.MULTILINE)[1]


def test_each_clause_is_counted_alone_and_with_those_before(analyze):
    slots = [slot("a", Cpus=8), slot("b", Memory=9000), slot("c", Memory=9000, OpSys="BSD")]
    text = analyze(slots, requirements=f'OpSys == "LINUX" && ({FITS})', RequestCpus=2,
                   RequestMemory=Expr("ImageSize + 1"))
    assert re.findall(r"^\[(\d)\] +(\d) +(\d)  (.*)", text, re.MULTILINE) == [
        ("0", "2", "2", 'OpSys == "LINUX"'),
        ("1", "1", "1", "TARGET.Cpus >= RequestCpus"),
        ("2", "2", "0", "TARGET.Memory >= RequestMemory")]
    assert ("    ImageSize = 2048\n    RequestCpus = 2\n"
            "    RequestMemory = ImageSize + 1 (which is 2049)\n") in text
    assert counts(text) == [3, 0, 0, 0, 0]
    assert sentence(text) == ("waits because no slot that satisfies TARGET.Memory >= RequestMemory"
                              " also satisfies the conditions before it.")


def test_a_request_that_is_too_large(analyze):
    assert sentence(analyze(options="-analyze", RequestCpus=17)) == (
        "waits because no slot satisfies TARGET.Cpus >= RequestCpus; the job's RequestCpus is 17;"
        " the most Cpus that a slot has is 4.")


def test_a_request_that_is_no_number(analyze):
    assert "the job's RequestMemory is undefined" in sentence(analyze(RequestMemory=Expr("lots")))
    assert 'RequestMemory is "2GB"' in sentence(analyze(RequestMemory="2GB"))


def test_an_attribute_that_no_slot_has(analyze):
    assert sentence(analyze(requirements="HasMatlab")) == (
        "waits because no slot satisfies HasMatlab; no slot defines HasMatlab.")


def test_slots_refuse_on_the_clause_of_their_policy_that_fails(analyze):
    picky = {"Requirements": Expr("START && Cpus > 0"),
             "START": Expr('LoadAvg < 1 && TARGET.Owner == "bo"')}
    slots = [slot("a", Requirements=Expr("MY.START"), START=False), slot("b", **picky),
             slot("c", **picky)]
    text = analyze(slots)
    assert '      2  START needs TARGET.Owner == "bo"\n      1  START = false\n' in text
    assert counts(text) == [0, 3, 0, 0, 0]
    assert sentence(text).endswith('refuses it; on most, START needs TARGET.Owner == "bo".')


def test_a_machine_that_is_being_drained_says_so(analyze):
    slots = [slot("a", Requirements=False, Draining=True, DrainReason="new disks")]
    assert sentence(analyze(slots)).endswith("there, the machine is being drained: new disks.")


def test_a_policy_that_refers_to_itself(analyze):
    assert counts(analyze([slot("a", Requirements=Expr("START"), START=Expr("START"))]))[1] == 1


def test_a_busy_machine_is_told_from_one_that_is_too_small(analyze):
    options = "-analyze -machine node2"
    assert counts(analyze(options=options, RequestCpus=3)) == [0, 0, 0, 0, 1]
    assert counts(analyze(options=options, RequestCpus=5)) == [1, 0, 0, 0, 0]
    assert counts(analyze(options=options, RequestCpus=4, User="bo@x")) == [0, 0, 0, 1, 0]
    text = analyze(options=options, RequestCpus=4)
    assert counts(text) == [0, 0, 1, 0, 0] and sentence(text).startswith("waits its turn")


def test_claimed_static_slots(analyze):
    slots = [slot("a", "Claimed", RemoteOwner="ana@example.org"),
             slot("b", "Claimed", RemoteOwner="bo@example.org")]
    assert counts(analyze(slots)) == [0, 0, 1, 1, 0]


def test_other_reasons(analyze):
    assert sentence(analyze(options="-analyze -mconstraint false")).endswith("there are no slots.")
    assert sentence(analyze(LastRejMatchReason="over quota")).endswith("was: over quota.")
    assert sentence(analyze(JobUniverse=7)).startswith("needs no slot")
    assert sentence(analyze(JobStatus=2)) == "is running."
    assert "Job is held.\n\nHold reason: a\\x1b\n" in analyze(JobStatus=5, HoldReason="a\x1b")


@pytest.mark.parametrize("reason, attributes, expected", [
    ("Quota", {"WaitReasonDetail": "art uses 4 of 4"},
     "waits because of its group's quota or its user's ceiling: art uses 4 of 4."),
    ("Limit", {"WaitReasonDetail": "a\x1b[2Jb"},
     "waits because of a concurrency limit: a\\x1b[2Jb."),
    ("BehindOthers", {}, "waits behind other users, who have a better claim to what comes free."),
    ("ReservedForOthers", {}, "waits because what is free is reserved for another job."),
    ("Reservation", {"ReservedSlot": "slot1@a", "ReservedStartBy": 86400},
     "holds a reservation, and waits for room on that machine: slot1@a; it should start by"
     " 1970-01-02 00:00:00."),
    ("Busy", {}, "fits a free slot, and waits for the negotiator to give it one."),
])
def test_the_negotiators_reason(analyze, reason, attributes, expected):
    text = analyze([slot("a")], WaitReason=reason, **attributes)
    assert sentence(text) == expected
    assert f"last tried job 7.000, its reason was {reason}" in text


def test_a_job_that_can_never_run_is_not_told_to_wait_for_its_quota(analyze):
    assert sentence(analyze(WaitReason="Quota", RequestCpus=17)).startswith(
        "waits because no slot satisfies TARGET.Cpus >= RequestCpus")


def test_slots_that_are_set_aside(analyze):
    text = analyze([slot("a", SetAside=True), slot("b", Memory=1, SetAside=True)])
    assert counts(text) == [1, 0, 0, 0, 0, 1]
    assert "every machine that could run it is set aside" in sentence(text)
