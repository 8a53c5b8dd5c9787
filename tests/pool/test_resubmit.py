"""condor_resubmit: just the failed jobs of a sweep run again, each as it was submitted."""

import pytest

from tests.support.user import COMPLETED, HELD, IDLE, REMOVED, SLEEPER
from tests.support.waiting import eventually

POOL_CONFIG = """
JOB_TRANSFORM_NAMES = Twice
JOB_TRANSFORM_Twice @=end
    REQUIREMENTS Size isnt undefined
    EVALSET Size Size * 2
@end
"""

# It fails until there is a file named after its first argument.
SCRIPT = 'echo "$@" $COLOUR $SHAPE; [ -e "$1" ] || { [ "$1" = d ] && kill -9 $$; exit 3; }'


def sweep(user, *lines, good="ac"):
    user.script("job.sh", SCRIPT)
    for word in good:
        user.write(word)
    job = user.submit("executable = job.sh", "arguments = $(word)", "output = out.$(word)", *lines,
                      "queue word in a b c d")
    user.all_finish(job, 4)
    return job


def again(user, arguments, count):
    return user.all_finish(user.submitted(f"condor_resubmit {arguments}"), count)


def test_only_what_failed_runs_again_until_nothing_has(user):
    job = sweep(user)
    assert user.out(f"condor_resubmit -dry-run {job}") == (
        f"{job}.1 exited with status 3\n{job}.3 died of signal 9\n")
    user.out("rm job.sub out.a out.b out.d")
    user.write("b")
    second = again(user, job, 2)
    assert [(ad["Args"], ad["ResubmitClusterId"], ad["ResubmitProcId"], ad["NumJobStarts"])
            for ad in second] == [("b", job, 1, 1), ("d", job, 3, 1)]
    assert (user.read("out.b"), user.read("out.d"), user.exists("out.a")) == ("b\n", "d\n", False)
    user.write("d")
    [third] = again(user, job, 1)
    assert (third["ResubmitProcId"], third["ExitCode"], "ExitSignal" in third) == (3, 0, False)
    for cluster in (job, second[0]["ClusterId"]):
        done = user.run(f"condor_resubmit {cluster}")
        assert (done.returncode, done.stdout, done.stderr[:17]) == (0, "", "No job has failed")


def test_new_job_is_the_old_one_as_it_was_submitted(user):
    lines = ["+Size = $(Process) + 1", "max_retries = 1", "environment = COLOUR=$(word)"]
    job = sweep(user, *lines)
    held = user.submit("executable = job.sh", "arguments = $(word)", "output = out.$(word)", *lines,
                       "hold = true", "queue word in a b c d")
    [new] = user.queue(user.submitted(f"condor_resubmit {job}.1 hold=true"))
    fresh = user.queue(held)[1]
    differences = {name for name in {*new, *fresh} if new.get(name) != fresh.get(name)}
    assert {name for name in differences if "Date" not in name and "Time" not in name} <= {
        "ClusterId", "ProcId", "GlobalJobId", "ResubmitClusterId", "ResubmitProcId", "VaryingAttrs",
        "TotalSubmitProcs", "EnteredCurrentStatus"}
    assert new["Size"] == 4
    assert user.out(f"condor_resubmit -dry-run {job}") == f"{job}.3 died of signal 9\n"


def test_edits_are_submit_commands(user):
    job = sweep(user, "request_cpus = 2", "environment = COLOUR=red", "requirements = Cpus > 0",
                "max_retries = 0", "retry_until = 77", good="acd")
    [ad] = again(user, f"{job} request_memory=1G -a 'request_cpus = 1' environment=SHAPE=round "
                       "'arguments=a $(MY.Args) $(Process)' 'output=new.$(Cluster)' +Tag=5 "
                       "'requirements=Memory > 1' max_retries=4", 1)
    assert (ad["RequestMemory"], ad["RequestCpus"], ad["Tag"], ad["ExitCode"]) == (1024, 1, 5, 0)
    assert user.read(f"new.{ad['ClusterId']}") == "a b 1 red round\n"
    assert "Cpus > 0" in ad["Requirements"] and "Memory > 1" in ad["Requirements"]
    assert ad["JobMaxRetries"] == 4 and "77" in ad["OnExitRemove"]


def test_text_of_a_job_stays_text_in_an_edit(user):
    folder = user.mkdir("a$(b) c")
    user.write("job.sub", "executable = /bin/false\ninitialdir = a$(DOLLAR)(b) c\nqueue")
    job = user.submitted("condor_submit job.sub")
    user.finishes(job)
    [ad] = again(user, f"{job} executable=/bin/pwd output=out", 1)
    assert (ad["Iwd"], (folder / "out").read_text()) == (str(folder), f"{folder}\n")


def test_held_job_gives_way_with_the_edits_that_it_had(user):
    job = user.submit(SLEEPER, "requirements = false", "periodic_hold = ProcId == 1 && Go =!= true",
                      "queue 4")
    user.reaches(f"{job}.1", HELD)
    user.out(f"condor_qedit {job}.1 Go true")
    user.out(f"condor_hold {job}.2")
    user.out(f"condor_rm {job}.3")
    done = user.run(f"condor_resubmit -terse {job}")
    assert "2 job(s) have not ended" in done.stderr
    [new] = user.queue(done.stdout.split()[0])
    assert (new["JobStatus"], new["Go"], new["ResubmitProcId"]) == (IDLE, True, 1)
    old = user.finishes(f"{job}.1")
    assert old["JobStatus"] == REMOVED and str(new["ClusterId"]) in old["RemoveReason"]
    assert user.out(f"condor_resubmit -dry-run {job}") == ""
    assert user.out(f"condor_resubmit -dry-run -removed {job}").startswith(f"{job}.3 was removed")


def test_constraint_chooses_among_the_failures_of_a_factory(user):
    job = sweep(user, "max_materialize = 1")
    assert [ad["Args"] for ad in again(user, f"{job} -constraint ExitBySignal", 1)] == ["d"]


def test_jobs_that_never_entered_the_queue_are_told_of(user):
    job = user.submit(SLEEPER, "hold = true", "max_idle = 2", "queue 5")
    assert "3 job(s) cannot be judged" in user.run(f"condor_resubmit {job}").stderr


def test_job_whose_files_were_spooled_is_refused(user):
    job = user.submit("executable = /bin/false", "queue", options="-spool")
    user.reaches(job, COMPLETED)
    assert "spooled" in user.refusal(f"condor_resubmit {job}")


@pytest.mark.parametrize("arguments, reason", [
    ("", "name the cluster"), ("99999", "neither the queue nor the history"),
    ("{job} 7", "one too many"), ("{job} reqest_memory=1G", "did you mean request_memory"),
    ("{job} word=x", "variables of the submit file"), ("{job} request_memory=lots", "lots"),
    ("{job} executable=absent", "absent"), ("{job} '+Owner=\"root\"'", "cannot have another")])
def test_mistake_queues_nothing(user, arguments, reason):
    job = user.submit("executable = /bin/false", "queue")
    user.finishes(job)
    assert reason in user.refusal("condor_resubmit " + arguments.format(job=job))
    assert user.queue() == []


def test_only_its_owner_queues_a_job_again(alice, bob):
    job = alice.submit("executable = /bin/false", "queue")
    eventually(lambda: bob.history(job))
    assert "only its owner" in bob.refusal(f"condor_resubmit {job}")
