"""A short chaos run, and the proof that its checker finds each kind of violation."""

import copy
import os
import shutil
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.chaos import aftermath
from tests.chaos.checker import check
from tests.chaos.cluster import JOB, LEDGER, Cluster
from tests.chaos.evidence import Blow, Event, gather, read_runs
from tests.chaos.faults import LEASE_S, Storm, powered_off
from tests.chaos.soak import Sample, is_flat
from tests.chaos.trial import Trial
from tests.chaos.users import Habits
from tests.chaos.workload import KINDS, visited
from tests.support.user import REMOVED, Ev
from tests.support.waiting import DEADLINE, eventually

SEED = 1
STORM_SECONDS = 60


@pytest.fixture(scope="module")
def trial(site):
    if not os.path.exists("/dev/fuse") or not shutil.which("bwrap"):
        pytest.skip("the workload needs FUSE and bubblewrap")
    with Cluster(4, f"JOB_DEFAULT_LEASE_DURATION = {LEASE_S}") as cluster:
        yield Trial(cluster, SEED, Habits(batch_size=4, jobs_per_second=8))


@pytest.fixture(scope="module")
def sound(trial):
    """The evidence of one batch of each kind, run in peace."""
    ana = trial.submitters[0]
    usual, ana.habits = ana.habits, Habits(batch_size=3, patience=0.1)
    for kind in KINDS:
        ana.submit(kind)
    ana.habits = usual
    verdict = trial.judge([])
    assert not verdict.violations, verdict.explain()
    assert all(batch.cluster for batch in verdict.evidence.batches)
    return verdict.evidence


class Scene:
    """A copy of the evidence to tamper with, and the first job of its `retried` batch."""

    def __init__(self, sound, stack):
        self.stack = stack
        self.evidence = copy.deepcopy(sound)
        self.batch = next(batch for batch in self.evidence.batches if batch.kind == "retried")
        self.wish = self.batch.wishes[0]
        self.records = self.evidence.history[self.wish.tag]
        self.runs = self.evidence.runs[self.wish.tag]
        self.events = self.evidence.events[self.records[0].id]
        self.output = self.batch.folder / "out.0"

    def misrecord(self, **fields):
        self.records[0] = self.records[0]._replace(**fields)

    def rewrite(self, path, change):
        contents = path.read_bytes()
        self.stack.callback(path.write_bytes, contents)
        path.write_bytes(change(contents))

    def unlog(self, code):
        self.events.remove(next(event for event in self.events if event.code == code))

    def half_queue(self):
        batch = next(batch for batch in self.evidence.batches if batch.kind == "dag")
        batch.cluster = None
        del self.evidence.history[batch.wishes[-1].tag]

    def older_output(self, contents):
        return contents.replace(self.runs[1].name.encode(), self.runs[0].name.encode())

    def kinds_found(self):
        return {violation.kind for violation in check(self.evidence)}


@pytest.fixture
def scene(sound):
    with ExitStack() as stack:
        yield Scene(sound, stack)


def test_visitors_get_in_when_nothing_is_wrong(trial):
    ana = trial.submitters[1]
    usual, ana.habits = ana.habits, Habits(patience=1000)
    ana.submit(visited)
    ana.habits = usual
    ana.orders.clear()
    batch = ana.batches[-1]
    eventually(lambda: ana.visit(batch) or batch.wishes[0].visits)
    for wish in batch.wishes:
        wish.may_be_removed = True
    ana.run(f"condor_rm {batch.cluster}")
    assert not trial.judge([]).violations


@pytest.mark.parametrize("kind, plant", [
    ("lost", lambda s: s.records.clear()),
    ("lost", lambda s: s.half_queue()),
    ("ended twice", lambda s: s.records.append(s.records[0])),
    ("counted twice", lambda s: s.misrecord(completions=3)),
    ("wrong end", lambda s: s.misrecord(exit_code=1)),
    ("wrong end", lambda s: s.misrecord(status=REMOVED)),
    ("wrong end", lambda s: s.wish.done.update(["rm"])),
    ("wrong job", lambda s: s.misrecord(owner="ben")),
    ("wrong job", lambda s: setattr(s.runs[0], "uid", 0)),
    ("id reused", lambda s: s.misrecord(id=s.records[0].id._replace(cluster=1))),
    ("stranger", lambda s: s.evidence.batches.remove(s.batch)),
    ("order lost", lambda s: s.wish.done.update(["hold"])),
    ("needless hold", lambda s: s.events.__setitem__(
        slice(1, 1), [Event(Ev.HELD, "The connection was cut"), Event(Ev.RELEASED, "")])),
    ("wrong log", lambda s: s.events.append(s.events[-1])),
    ("wrong log", lambda s: s.unlog(Ev.SUBMIT)),
    ("wrong log", lambda s: s.unlog(Ev.EVICTED)),
    ("wrong log", lambda s: s.unlog(Ev.TERMINATED)),
    ("wrong log", lambda s: s.misrecord(starts=1)),
    ("false completion", lambda s: setattr(s.runs[1], "status", None)),
    ("false completion", lambda s: s.misrecord(last_run=1)),
    ("false completion", lambda s: s.misrecord(last_host="elsewhere")),
    ("run unaccounted for", lambda s: s.runs.append(s.runs[1])),
    ("overlap", lambda s: s.runs.reverse()),
    ("wrong visit", lambda s: s.wish.visits.append(f"hellohello\nChaosTag = {s.wish.tag}\n")),
    ("broken output", lambda s: s.rewrite(s.output, lambda contents: contents[:-1])),
    ("wrong output", lambda s: s.rewrite(s.output, s.older_output)),
    ("wrong output", lambda s: s.rewrite(s.batch.folder / "out.0.stdout", s.older_output)),
    ("wrong output", lambda s: setattr(s.wish, "copies", ("in", "absent"))),
])
def test_checker_finds_what_is_planted(scene, kind, plant):
    assert scene.kinds_found() == set()
    plant(scene)
    assert kind in scene.kinds_found()


def test_checker_finds_a_torn_event(trial, scene):
    scene.rewrite(scene.batch.folder.parent / "jobs.log", lambda log: log[:20] + log)
    scene.evidence = gather(trial.cluster, scene.evidence.batches, [])
    assert "wrong log" in scene.kinds_found()


def test_checker_finds_a_process_of_an_earlier_run_unless_its_host_is_frozen(trial, scene):
    cluster, tag = trial.cluster, scene.wish.tag
    scene.rewrite(cluster.ledger, lambda _: b"")
    try:
        for number, host, options in ((1, "node1", "stray=1"), (2, "node2", "")):
            cluster.hosts[host].out(f"""
                echo 'NumShadowStarts = {number}' > ad
                _CONDOR_JOB_AD=ad {JOB} {LEDGER} {tag} {options} >/dev/null 2>&1""", "ana")
        assert [str(each).split()[:3] for each in aftermath.leftovers(cluster)] == [
            ["process", "left:", "chaos_job"]]
    finally:
        for member in cluster.members():
            if member.role == "chaos_job":
                member.process.kill()
    scene.runs[:] = read_runs(cluster.ledger)[tag]
    for host, is_excused in (("node2", False), ("node1", True)):
        scene.evidence.blows = [Blow("freeze host", host, "", 0)]
        assert ("overlap" not in scene.kinds_found()) == is_excused


def test_checker_finds_what_is_left_behind_and_a_crash(trial, scene):
    cluster = trial.cluster
    planted = {"sandbox left": cluster.local_dir("node2") / "execute" / "dir_1"}
    planted |= {"cgroup left": base / "starter_1" for base in cluster.cgroups("node2")}
    for folder in planted.values():
        folder.mkdir()
        scene.stack.callback(folder.rmdir)
    assert {each.kind for each in aftermath.leftovers(cluster)} == planted.keys()
    scene.rewrite(cluster.local_dir("node1") / "log" / "MasterLog",
                  lambda log: log + b"condor_startd was killed by signal 11 (Segmentation fault)\n")
    assert [each.kind for each in aftermath.crashes(cluster)] == ["crash"]


def test_checker_finds_a_claim_that_keeps_a_core_from_use(trial, sound):
    cluster = trial.cluster
    cluster.hosts["access1"].out("condor_submit executable=/usr/bin/tail 'arguments=-f /dev/null' "
                                 "initialdir=/ +ChaosTag=0 -queue 1", "ben")
    eventually(lambda: sum(each.kind == "claim left" for each in aftermath.leftovers(cluster)) == 2)
    assert [each.kind for each in aftermath.check_full_use(cluster, 1)] == ["pool not in full use"]
    assert not trial.submitters[1].finish(0.5)
    cluster.hosts["access1"].out("condor_rm -all", "ben")


@pytest.mark.parametrize("kib, descriptors, expected", [
    (lambda n: 9000 + 900 * (n % 7 == 0), lambda n: 20 + (n == 33), True),
    (lambda n: 1000 * min(n, 15), lambda n: 20, True),
    (lambda n: 9000 + 50 * n, lambda n: 20, False),
    (lambda n: 9000, lambda n: 20 + n // 10, False),
])
def test_soak_tells_growth_from_noise_and_from_a_cache_that_fills(kib, descriptors, expected):
    assert is_flat([Sample(25_000 * n, kib(n), descriptors(n)) for n in range(40)]) == expected


def test_host_that_is_gone_claims_no_process_whose_network_is_unknown(monkeypatch):
    cluster = Cluster.__new__(Cluster)
    cluster.hosts = {"gone": SimpleNamespace(holder=SimpleNamespace(pid=0))}
    monkeypatch.setattr("tests.chaos.cluster.network_of", lambda _: None)
    assert cluster.members() == []


def test_every_promise_holds_in_a_storm(trial, sound):
    storm, end = Storm(trial.cluster, SEED, per_second=1.5), time.monotonic() + STORM_SECONDS
    verdict = trial.weather(storm, lambda: time.monotonic() > end)
    print(dict(verdict.tally()))
    assert not verdict.violations, f"{verdict.explain()}\nSee {trial.preserve(verdict)}."
    assert storm.blows and len(verdict.evidence.history) > len(sound.history)


def test_hosts_find_out_that_their_manager_has_lost_power_without_a_word_from_it(trial, sound):
    """They have nothing to tell it, so only the kernel's probes can show that it has forgotten."""
    cluster = trial.cluster
    assert aftermath.await_rest(cluster, DEADLINE) == []
    with powered_off(cluster, "manager"):
        pass
    cluster.start_master("manager")
    assert aftermath.await_rest(cluster, patience=45) == []
