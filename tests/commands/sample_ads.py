"""Made-up jobs and slots, for the commands that can read ads from files."""

NOON = 1767268800  # 2026-01-01 12:00:00 UTC


class Expr(str):
    """An attribute's text, which is written as it is."""


def literal(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and not isinstance(value, Expr):
        return '"' + value.replace('"', '\\"') + '"'
    return str(value)


def long_form(*ads, end="\n"):
    lines = ("".join(f"{name} = {literal(value)}\n" for name, value in ad.items()) for ad in ads)
    return "".join(text + end for text in lines)


def job(cluster, proc, status=1, **more):
    return {
        "MyType": "Job", "ClusterId": cluster, "ProcId": proc, "JobStatus": status,
        "JobUniverse": 5, "Owner": "ana", "User": "ana@example.org", "QDate": NOON,
        "EnteredCurrentStatus": NOON + 60, "ServerTime": NOON + 3725, "Cmd": "/bin/sleep",
        "Args": "600", "JobPrio": 0, "ImageSize": 2048, "RequestCpus": 1, "RequestMemory": 128,
        "RemoteUserCpu": 0.0, "RemoteWallClockTime": 0.0, "TotalSubmitProcs": 1,
        "Requirements": True,
    } | more


def slot(name, state="Unclaimed", **more):
    return {
        "MyType": "Machine", "Name": name, "Machine": name.split("@")[-1], "OpSys": "LINUX",
        "OpSysAndVer": "Debian12", "Arch": "X86_64", "State": state,
        "Activity": "Busy" if state == "Claimed" else "Idle", "LoadAvg": 0.25, "Cpus": 1,
        "Memory": 1024, "TotalCpus": 4.0, "TotalMemory": 4096, "TotalLoadAvg": 1.0,
        "MyCurrentTime": NOON + 90, "EnteredCurrentActivity": NOON, "EnteredCurrentState": NOON,
        "Requirements": True,
    } | more


MIXED = {"JobBatchName": "mixed", "TotalSubmitProcs": 4, "Tag": "a b"}

QUEUE = [
    job(7, 1, 2, **MIXED, Twice=Expr("2 * 1"), ShadowBday=NOON, RemoteHost="slot1_1@node2"),
    job(7, 2, 1, **MIXED, Twice=Expr("2 * 2"), JobPrio=7),
    job(7, 3, 5, **MIXED, Twice=Expr("2 * 3"), HoldReason="out of disk"),
    job(12, 0, 1, Owner="bo", User="bo@example.org", AccountingGroup="lab.bo"),
]

SLOTS = [
    slot("slot1@node10", Cpus=4, Memory=4096),
    slot("slot1_1@node2", "Claimed", DynamicSlot=True, RemoteOwner="ana@example.org",
         RemoteUser="ana@example.org", ClientMachine="login"),
    slot("slot1@node2", PartitionableSlot=True, NumDynamicSlots=1, Cpus=3, Memory=3072,
         TotalSlotCpus=4, TotalSlotMemory=4096),
]
