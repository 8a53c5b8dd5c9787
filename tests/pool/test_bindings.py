"""HTCondor's own Python bindings against a pool of ours. `make clientcheck` tries more."""

import pytest

from tests.support.clients import Visitor
from tests.support.user import COMPLETED, HELD, OWNER, RUNNING, Ev
from tests.support.waiting import eventually

POOL_CONFIG = """
    JOB_TRANSFORM_NAMES = Mark
    JOB_TRANSFORM_Mark = SET Marked true
    SUBMIT_REQUIREMENT_NAMES = Modest
    SUBMIT_REQUIREMENT_Modest = RequestCpus < 100
    SUBMIT_REQUIREMENT_Modest_REASON = "ask for fewer cores"
    MAX_JOBS_PER_SUBMISSION = 50
    IMMUTABLE_JOB_ATTRS = Marked
    EXTENDED_SUBMIT_COMMANDS = Flavour = "a string"
"""


@pytest.fixture
def visitor(user):
    return Visitor(user)


def test_collector_is_queried_and_locates_daemons(user, visitor):
    seen = visitor.python("""
        pool = Collector()
        types = {"Machine", "Scheduler", "Negotiator", "Collector", "DaemonMaster"}
        eventually(lambda: types <= {ad["MyType"] for ad in pool.query()})
        found = pool.locate(DaemonType.Schedd)
        named = pool.locate(DaemonType.Schedd, found["Name"])
        give({"slots": [dict(ad) for ad in pool.query(AdType.Startd, "Cpus > 1", ["Name", "Cpus"])],
              "none": len(pool.query(AdType.Startd, "Cpus > 1000")),
              "all": [ad["Name"] for ad in pool.locateAll(DaemonType.Master)],
              "addresses": [found["MyAddress"], named["MyAddress"]],
              "jobs": Schedd(named).query()})
    """)
    [[name]] = user.rows("condor_status -af Name")
    assert [(ad["Name"], ad["Cpus"]) for ad in seen["slots"]] == [(name, 16)]
    assert seen["none"] == 0 and seen["jobs"] == []
    assert seen["all"] == user.out("condor_status -master -af Name").split()
    assert all("noUDP" in address and "sock=schedd" in address for address in seen["addresses"])


def test_jobs_with_items_run_and_are_followed_through_log_and_history(user, visitor):
    seen = visitor.python(r"""
        schedd = Schedd()
        description = Submit({"executable": "/bin/echo", "arguments": "$(word)", "log": "job.log",
                              "output": "out.$(Process)", "flavour": "plain",
                              "My.Odd": r'"a \"b\" \ é"'})
        result = schedd.submit(description, itemdata=iter([{"word": "one"}, {"word": "two"}]))
        ends = []
        for event in htcondor2.JobEventLog("job.log").events(stop_after=60):
            if event.type == htcondor2.JobEventType.JOB_TERMINATED:
                ends.append([event.cluster, event.proc, event["ReturnValue"]])
                if len(ends) == 2:
                    break
        mine = f"ClusterId == {result.cluster()}"
        names = ["ProcId", "Owner", "Odd", "Marked", "Flavour"]
        eventually(lambda: len(schedd.history(mine, names)) == 2)
        give({"cluster": result.cluster(), "ends": sorted(ends),
              "history": [[ad[name] for name in names] for ad in schedd.history(mine, names)],
              "matched": len(schedd.history(mine, names, match=1)),
              "since": len(schedd.history(mine, names, since=mine))})
    """)
    assert seen["ends"] == [[seen["cluster"], proc, 0] for proc in (0, 1)]
    assert [user.read(f"out.{proc}") for proc in (0, 1)] == ["one\n", "two\n"]
    assert sorted(seen["history"]) == [[n, OWNER, 'a "b" \\ é', True, "plain"] for n in (0, 1)]
    assert (seen["matched"], seen["since"]) == (1, 0)


def test_jobs_are_queried_edited_and_acted_on(user, visitor):
    seen = visitor.python("""
        schedd = Schedd()
        cluster = schedd.submit(Submit("executable = /bin/true\\nhold = true\\n"
                                       "requirements = false\\nqueue 3")).cluster()
        mine = f"ClusterId == {cluster}"

        def act(action, jobs, **more):
            counts = schedd.act(action, jobs, **more)
            return {name[5:]: count for name, count in counts.items()
                    if count and name not in ("TotalJobAds", "TotalChangedAds")}

        give({"edited": [schedd.edit(mine, "Note", '"all"'),
                         schedd.edit([f"{cluster}.1", f"{cluster}.2"], "JobPrio", 7)],
              "acted": [act(JobAction.Release, [f"{cluster}.0", f"{cluster}.1", f"{cluster}.9"]),
                        act(JobAction.Hold, f"{mine} && ProcId > 0", reason=("not yet", 42)),
                        act(JobAction.Remove, [f"{cluster}.0"]),
                        act(JobAction.Suspend, [f"{cluster}.1"]), act(JobAction.Remove, [])],
              "limited": len(schedd.query(mine, limit=1)),
              "jobs": [[ad[name] for name in ("ProcId", "JobStatus", "JobPrio", "Note")]
                       for ad in schedd.query(f"{mine} && ProcId > 0")]})
    """)
    assert seen["edited"] == [3, 2]
    assert seen["acted"] == [{"Success": 2, "NotFound": 1}, {"Success": 1, "AlreadyDone": 1},
                             {"Success": 1}, {"BadStatus": 1}, {}]
    assert seen["limited"] == 1 and seen["jobs"] == [[n, HELD, 7, "all"] for n in (1, 2)]
    reasons = user.out("condor_q -af HoldReason HoldReasonSubCode")
    assert f"not yet (by user {OWNER}) 42\n" in reasons


def test_job_that_a_client_builds_passes_the_same_checks(user, visitor):
    held = user.submit("executable = /bin/true\nhold = true\nqueue 2")
    said = visitor.python(f"""
        def refusal(call, *arguments):
            try:
                call(*arguments)
            except htcondor2.HTCondorException as error:
                return str(error)

        def submit(lines, count=2):
            return refusal(Schedd().submit, Submit("executable = /bin/true\\n" + lines), count)

        give([submit('+oWnEr = "root"'), submit('+OsUser = "root"\\nmax_idle = 1'),
              submit("request_cpus = 99 + $(Process)"),
              submit("request_cpus = 99 + $(Process)\\nmax_materialize = 1"),
              submit("", 51), submit("universe = parallel\\nmachine_count = 2"),
              refusal(Schedd().edit, ["{held}.0"], "Owner", '"root"'),
              refusal(Schedd().edit, ["{held}.0"], "Marked", "false"),
              refusal(Schedd().edit, ["{held}.0", "{held}.5"], "JobPrio", "9")])
    """)
    causes = ["cannot have another", "another OsUser", "ask for fewer cores", "ask for fewer cores",
              "MAX_JOBS_PER_SUBMISSION", "universes", "cannot be changed", "IMMUTABLE_JOB_ATTRS",
              f"no job {held}.5"]
    assert [cause for cause, text in zip(causes, said) if cause not in (text or "")] == [], said
    assert user.rows("condor_q -af ClusterId JobPrio Marked") == [[str(held), "0", "true"]] * 2


def test_more_memory_for_a_retry_is_asked_for_as_our_schedd_reads_it(user, visitor):
    visitor.python(r"""
        for lines in ("retry_request_memory = 20$(Process)", "retry_request_memory = 200, 300",
                      "retry_request_memory_increase = 1GB",
                      "retry_request_memory_increase = 100\nretry_request_memory_max = 900"):
            Schedd().submit(Submit("executable = /bin/true\nhold = true\nrequest_memory = 150\n"
                                   + lines), count=1 + ("$" in lines))
    """)
    assert user.out("condor_q -af 'RetryRequestMemoryMax ?: RetryRequestMemory[1]'").split() == [
        "200", "201", "300", "1174", "250"]


def test_jobs_are_materialised_late(user, visitor):
    user.script("say.sh", 'echo "$1|$2|$WORD|$HOME"; until [ -e ../go ]; do sleep 0.1; done')
    for name in ("a", "b"):
        user.mkdir(name)
    words = ["one", "x, y", "z) #", "4"]
    cluster = visitor.python(f"""
        WORDS = {words}""" + """
        description = Submit({
            "executable": "say.sh", "arguments": "\\"$(Step) '$(word)'\\"",
            "initialdir": "$(place)",
            "output": "out.$(Process)", "environment": "WORD=$(Row)", "getenv": "HOME",
            "request_memory": "$(Process) + 10", "My.Item": '"$(word)"', "max_materialize": "2"})
        items = [{"word": word, "place": place} for word, place in zip(WORDS, "aabb")]
        give(Schedd().submit(description, itemdata=iter(items)).cluster())
    """)
    eventually(lambda: user.statuses(cluster) == [RUNNING, RUNNING])
    assert user.rows(f"condor_q -factory {cluster} -af JobFactoryTotalProcs") == [["4"]]
    user.write("go")
    ads = user.all_finish(cluster, 4)
    assert [ad["Item"] for ad in ads] == words
    assert sorted(user.out(f"condor_history {cluster} -af RequestMemory").split()) == [
        "10", "11", "12", "13"]
    assert [user.read(name) for name in ("a/out.0", "a/out.1", "b/out.2", "b/out.3")] == [
        f"0|{word}|{row}|{user.dir}\n" for row, word in enumerate(words)]


def test_inputs_are_spooled_and_outputs_retrieved(user, visitor):
    large = bytes(range(256)) * 2500
    user.write("data/deep/large", large)
    user.write("data/empty")
    for proc in (0, 1):
        user.write(f"in{proc}/name", f"job {proc}\n")
    user.script("job.sh", "cat name; mkdir made; cp data/*/large data/empty made; echo r >result")
    user.mkdir("outs")
    cluster = visitor.python("""
        schedd = Schedd()
        result = schedd.submit(Submit({
            "executable": "job.sh", "transfer_input_files": "data, in$(Process)/name",
            "transfer_output_files": "made, result", "output": "outs/$(Process)", "log": "job.log",
            "transfer_output_remaps": '"result = result.$(Process)"'}), count=2, spool=True)
        assert [ad["HoldReasonCode"] for ad in schedd.query()] == [16, 16]
        schedd.spool(result)
        give(result.cluster())
    """)
    for proc in (0, 1):
        user.reaches(f"{cluster}.{proc}", COMPLETED)
    assert not user.exists("made") and not user.exists("job.log")
    visitor.python(f'Schedd().retrieve("ClusterId == {cluster}")')
    assert (user.dir / "made/large").read_bytes() == large and user.read("made/empty") == ""
    assert [user.read(f"outs/{n}") + user.read(f"result.{n}") for n in (0, 1)] == [
        "job 0\nr\n", "job 1\nr\n"]
    assert user.life(cluster)[-1] == Ev.TERMINATED
    assert all(ad["StageOutFinish"] > 0 for ad in user.queue(cluster))


def test_dag_is_submitted(user, visitor):
    user.write("node.sub", "executable = /bin/echo\narguments = $(JOB)\noutput = $(JOB).out\nqueue")
    user.write("two.dag", "JOB A node.sub\nJOB B node.sub\nPARENT A CHILD B\n")
    cluster = visitor.python('give(Schedd().submit(Submit.from_dag("two.dag")).cluster())')
    assert user.finishes(cluster)["ExitCode"] == 0, user.read("two.dag.lib.err")
    assert user.read("A.out") + user.read("B.out") == "A\nB\n"
