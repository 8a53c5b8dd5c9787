"""condor_tail."""

import pytest

from tests.support.user import SLEEPER, Ev
from tests.support.waiting import DEADLINE, eventually

TALKER = """
    seq 300000
    echo trouble >&2
    mkdir logs; echo noted > logs/a
    touch {0}/written
    until [ -e {0}/go ]; do sleep 0.05; done
    echo last words
"""
NUMBERS = "".join(f"{number}\n" for number in range(1, 300001))


def submit_talker(user, *lines):
    user.script("job.sh", TALKER.format(user.dir))
    return user.submit("executable = job.sh", "output = out", "error = err", *lines, "queue")


@pytest.mark.parametrize("transfer", ["NO", "YES"])
def test_streams_and_files(user, transfer):
    job = submit_talker(user, f"should_transfer_files = {transfer}")
    eventually(lambda: user.exists("written"))
    assert user.out(f"condor_tail {job}") == NUMBERS[-1024:]
    assert user.out(f"condor_tail -maxbytes 7 {job}.0") == "300000\n"
    assert user.out(f"condor_tail -maxbytes 0 {job}.0") == ""
    assert user.out(f"condor_tail -maxbytes 99999999 {job}.0") == NUMBERS
    assert user.out(f"condor_tail -stderr {job}.0") == "trouble\n"
    assert user.out(f"condor_tail {job}.0 logs/a") == "noted\n"
    assert "No such file" in user.refusal(f"condor_tail {job}.0 logs/b")
    assert "not a regular file" in user.refusal(f"condor_tail {job}.0 logs")
    for name in ("logs/../../x", f"{user.dir}/job.sh"):
        assert "not beneath" in user.refusal(f"condor_tail {job}.0 {name}")


def test_follower_waits_for_the_start_and_gets_the_last_line(user):
    job = submit_talker(user, "should_transfer_files = YES", "hold = true")
    assert "it is held" in user.refusal(f"condor_tail -follow {job}.0")
    with user.start(f"condor_tail -auto-retry -f -maxbytes 9999999 {job}.0") as tail:
        try:
            user.out(f"condor_release {job}")
            assert tail.stdout.read(len(NUMBERS)) == NUMBERS
            user.write("go")
            assert tail.stdout.read() == "last words\n"
            assert tail.wait(DEADLINE) == 0
        finally:
            tail.kill()
    user.finishes(job)
    assert "not in the queue" in user.refusal(f"condor_tail -auto-retry {job}.0")


def test_mistakes(user):
    job = user.submit(SLEEPER, "queue")
    user.logs(job, Ev.EXECUTE)
    assert "output = FILE" in user.refusal(f"condor_tail {job}")
    assert "name a job" in user.refusal("condor_tail")
    assert "is not a job" in user.refusal("condor_tail out")
    assert "nothing to show" in user.refusal(f"condor_tail -no-stdout {job}")


def test_only_the_owner_may(system_pool, alice, bob):
    job = submit_talker(alice)
    eventually(lambda: alice.exists("written"))
    assert alice.out(f"condor_tail -stderr {job}") == "trouble\n"
    for other in (bob, system_pool.admin):
        assert "only its owner" in other.refusal(f"condor_tail -stderr {job}")
