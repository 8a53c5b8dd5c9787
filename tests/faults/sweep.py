"""Finding an act's crash points, and playing the act with a fault at one of them."""

import time
import zlib
from collections import Counter
from typing import NamedTuple

from tests.faults.acts import ACTS, Stage
from tests.faults.rig import Plan, Rig

DISK_STEPS = {"write", "sync", "synced", "rename", "renamed"}

# Those who store what the pool has promised. Failures of the others' writes are the job's own.
STORERS = {"schedd", "negotiator", "agent", "shadow", "spooler"}

# Those who do nothing in an act that they do not also do in `complete`.
MANAGER = {"router", "collector", "negotiator"}
EXECUTE_SIDE = {"startd", "starter", "starter-parent"}
BYSTANDERS = {"hold_and_remove": MANAGER, "spool": MANAGER | EXECUTE_SIDE,
              "workflow": MANAGER | EXECUTE_SIDE | {"shadow"}}


class Outcome(NamedTuple):
    trace: list[str]
    has_struck: bool  # timing can take an act another way, past the planned point
    seconds: float


def faults_at(point: str) -> list[str]:
    role, step, thing = point.split(" ", 2)
    if step == "write" and ".db" in thing:
        return []  # tests/unit/schedd/test_durability.c takes each of these in turn
    if thing == "hello":
        return ["kill", "cut"] if step == "send" else []
    faults = ["kill"]
    if step in DISK_STEPS - {"write"} or (step, thing) == ("sent", "reply"):
        faults.append("power")
    if step in ("write", "sync", "rename") and role in STORERS:
        faults.append("fail")
    if step == "send":
        faults.append("cut")
    return faults


def plans_for(act: str) -> list[Plan]:
    """Every fault at every point that the act passes when nothing goes wrong."""
    return [Plan(fault, turn, point)
            for point, count in sorted(Counter(play(act, None).trace).items())
            if point.split()[0] not in BYSTANDERS.get(act, ())
            for turn in range(1, count + 1) for fault in faults_at(point)]


def seed_for(plan: Plan | None) -> int:
    """A power cut before a sync loses all that it can, and any other a random part."""
    is_partial = plan and plan.fault == "power" and plan.step not in ("sync", "sent")
    return zlib.crc32(str(plan).encode()) if is_partial else 0


def play(act: str, plan: Plan | None) -> Outcome:
    """Raises AssertionError if a promise is broken."""
    start = time.monotonic()
    with Rig(seed=seed_for(plan)) as rig:
        stage = Stage(rig, plan)
        try:
            ACTS[act](stage)
            stage.await_rest()
            stage.lower_curtain()
            # What a fault has left unsynced shows only when the power goes as well.
            if plan is None or plan.step in DISK_STEPS or rig.is_dark():
                rig.cut_power()
                stage.await_rest()
            stage.check()
        except AssertionError as error:
            error.add_note(f"in {act}, with the plan '{plan}', in {rig.root}\n{rig.log_tails()}")
            raise
        return Outcome(stage.trace, rig.has_struck(), time.monotonic() - start)
