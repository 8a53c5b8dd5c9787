"""Which files reach a job's sandbox, and which come back."""

import os
import random

import pytest

from tests.support.user import HELD, SANDBOXED, Ev
from tests.support.waiting import eventually


def list_sandbox(*names):
    return f"find {' '.join(names)} -type f 2>/dev/null | LC_ALL=C sort"


def transfer_events(user, job):
    return [event.text for event in user.events(job) if event.code == Ev.FILE_TRANSFER]


@pytest.mark.parametrize("lines, is_sandboxed", [
    ("should_transfer_files = yes", True),
    ("should_transfer_files = no", False),
    ("", False),
    ('+FileSystemDomain = "elsewhere"', True),
    ('transfer_output_remaps = "a = b"', True),
])
def test_where_a_job_runs(user, lines, is_sandboxed):
    ad = user.finishes(user.submit("executable = /bin/pwd", "output = out", lines, "queue"))
    [folder] = user.lines("out")
    assert ad.get("UsesFileTransfer", False) == is_sandboxed
    if is_sandboxed:
        assert folder.startswith(f"{user.pool.dir}/execute/")
        eventually(lambda: not os.path.exists(folder))
    else:
        assert folder == str(user.dir)


def test_new_and_changed_files_at_the_top_come_back_and_the_log_names_the_rest(user):
    for name in ("changed", "same-size", "deleted", "untouched", "not-sent", "data/old"):
        user.write(name, "old\n")
    untouched = (user.dir / "untouched").stat().st_ino
    user.script("job.sh", """
        test -e not-sent && exit 1
        echo more >> changed; echo new > same-size; rm deleted; echo forged > job.log
        head -c 3000000 /dev/zero > 'new file' && chmod 751 'new file'
        mkdir folder && echo x > folder/deep
    """)
    job = user.submit(SANDBOXED,
                      "transfer_input_files = changed, same-size,deleted, untouched, data", "queue")
    ad = user.finishes(job)
    assert ad["ExitCode"] == 0
    assert [user.read(name) for name in ("changed", "same-size", "deleted")] == [
        "old\nmore\n", "new\n", "old\n"]
    assert (user.dir / "untouched").stat().st_ino == untouched
    assert user.read("new file") == "\0" * 3000000
    assert (user.dir / "new file").stat().st_mode & 0o777 == 0o751
    assert not user.exists("folder") and not list(user.dir.glob(".*"))

    events = transfer_events(user, job)
    assert [text.splitlines()[0].split(" ", 2)[2] for text in events] == [
        f"{step} transferring {side} files" for side in ("input", "output")
        for step in ("Started", "Finished")]
    assert events[3].rstrip().endswith(": folder/deep")
    assert ad["BytesRecvd"] == ad["TransferInputBytes"] == 20 + len(user.read("job.sh"))
    assert ad["BytesSent"] == ad["TransferOutputBytes"] == 3000013
    assert "3000013  -  Run Bytes Sent By Job" in user.logs(job, Ev.TERMINATED).text


def test_inputs_arrive_by_their_last_names_and_a_slash_spills_a_folder(user):
    for name in ("whole/a", "whole/sub/b", "spilled/c", "spilled/inner/d", "far/away/e", "far/f"):
        user.write(name, name)
    (user.dir / "whole/link").symlink_to("../far/f")
    os.mkfifo(user.dir / "whole/pipe")
    user.write("far/stdin", "typed\n")
    user.write("job.sh", "#!/bin/sh\ncat; " + list_sandbox("whole spilled far c inner e"))
    user.finishes(user.submit(SANDBOXED, "transfer_input_files = whole, spilled/, far/away/e",
                              "input = far/stdin", "queue"))
    assert user.lines("out") == "typed c e inner/d whole/a whole/link whole/sub/b".split()


def test_only_the_listed_outputs_come_back(user):
    user.script("job.sh", "mkdir -p whole/sub whole/empty spilled far;"
                          "touch whole/sub/a spilled/b far/c junk; echo said; echo warned >&2")
    user.finishes(user.submit(SANDBOXED, "transfer_output_files = whole, spilled/, far/c",
                              "error = out", "queue"))
    assert all(map(user.exists, ["whole/sub/a", "whole/empty", "b", "c"]))
    assert not any(map(user.exists, ["junk", "spilled", "far"]))
    assert user.lines("out") == ["said", "warned"]


def test_relative_paths_are_preserved_in_both_directions(user):
    user.write("data/x/in", "x\n")
    user.write("data/y/in", "y\n")
    user.write("data/unwanted")
    user.script("job.sh", "mkdir -p made/deep; cat data/*/in > made/deep/both; "
                + list_sandbox("data"))
    user.finishes(user.submit(SANDBOXED, "preserve_relative_paths = true",
                              "transfer_input_files = data/x/in, ./data/y/",
                              "transfer_output_files = made/deep/both", "queue"))
    assert user.lines("out") == ["data/x/in", "data/y/in"]
    assert user.read("made/deep/both") == "x\ny\n"


def test_remaps_and_an_output_directory(user):
    user.script("job.sh", "mkdir d; for name in a b c d/e f 'g;h'; do echo $name > $name; done")
    user.finishes(user.submit(SANDBOXED, f"""
        output_directory = all
        transfer_output_files = a, b, c, d, f, g;h
        transfer_output_remaps = "a = new/a.$(Process); b={user.dir}/b2 ;c = into/; \\
                                  d = dd; g\\;h = gh"
        queue
    """))
    found = {str(path.relative_to(user.dir)): path.read_text().strip()
             for path in user.dir.glob("all/**/*") if path.is_file()}
    assert found == {"all/new/a.0": "a", "all/into/c": "c", "all/dd/e": "d/e", "all/f": "f",
                     "all/gh": "g;h"}
    assert user.read("b2") == "b\n"


def test_empty_files_and_odd_names_travel_both_ways(user):
    names = ["-n", " spaced ", "new\nline", "quo\"te'", "100%s", "a\\b", "ñ水", "x" * 255,
             "$$(Name)", os.fsdecode(b"\xff\xfe"), "..."]
    for name in names:
        user.write(f"in/{name}", b"")
    user.script("job.sh", "mv in back")
    user.finishes(user.submit(SANDBOXED, "transfer_input_files = in",
                              "transfer_output_files = back", "queue"))
    assert sorted(os.listdir(user.dir / "back")) == sorted(names)


def test_urls_serve_as_inputs_remaps_and_destinations(user):
    user.write("store/source.txt", "from afar\n")
    user.script("job.sh", "tr a-z A-Z < source.txt > loud.txt; touch 'a b%'; echo said")
    common = (SANDBOXED, f"transfer_input_files = file://{user.dir}/store/source.txt")
    user.finishes(user.submit(
        *common, f'transfer_output_remaps = "loud.txt = file://{user.dir}/store/result"', "queue"))
    assert user.read("store/result") == "FROM AFAR\n" and not user.exists("loud.txt")
    user.finishes(user.submit(*common, f"output_destination = file://{user.dir}/far", "queue"))
    assert sorted(os.listdir(user.dir / "far")) == ["a b%", "loud.txt"]
    assert user.read("out") == "said\n"


def test_streams_follow_remaps_and_go_to_urls(user):
    user.script("job.sh", "echo said; echo warned >&2")
    far = f"file://{user.dir}/far"
    user.finishes(user.submit(
        SANDBOXED, f'error = err\ntransfer_output_remaps = "out = logs/; err = {far}/e"', "queue"))
    user.finishes(user.submit("executable = job.sh", f"output = {far}/o", "queue"))
    user.finishes(user.submit(
        SANDBOXED, f"output_destination = {far}\noutput = {far}\nerror = {far}", "queue"))
    assert {path.name: path.read_text() for path in (user.dir / "far").iterdir()} == {
        "e": "warned\n", "o": "said\n", "_condor_stdout": "said\nwarned\n"}
    assert user.read("logs/out") == "said\n"
    assert sorted(os.listdir(user.dir)) == ["far", "job.log", "job.sh", "job.sub", "logs"]

    held = user.submit(SANDBOXED, f"output = {far}/h", "transfer_output_files = gone", "queue")
    user.reaches(held, HELD)
    assert user.read(f"condor_failed.{held}.0/_condor_stdout") == "said\n"


@pytest.mark.parametrize("line, complaint", [
    ("should_transfer_files = no", "needs file transfer"),
    ("universe = local", "needs file transfer"),
    ("stream_output = true", "cannot be streamed"),
])
def test_url_that_cannot_serve_as_a_stream_is_refused(user, line, complaint):
    user.write("job.sub", f"executable = /bin/true\noutput = file:///nowhere\n{line}\nqueue\n")
    ran = user.run("condor_submit job.sub")
    assert ran.returncode == 1 and complaint in ran.stderr


def test_stream_that_the_job_removes_does_not_leave_an_old_one(user):
    user.write("out", "of an earlier job\n")
    user.script("job.sh", "echo said; rm ./*")
    job = user.submit(SANDBOXED, "queue")
    user.finishes(job)
    assert user.read("out") == "" and "_condor_stdout was gone" in transfer_events(user, job)[-1]


def test_links_to_nothing_are_passed_over_and_a_link_in_the_way_is_named(user):
    user.write("in/kept", "kept\n")
    (user.dir / "in/.#lock").symlink_to("nowhere")
    user.script("job.sh", "mv in back; ln -s nowhere back/latest; mkdir back/deep")
    lines = (SANDBOXED, "transfer_input_files = in", "transfer_output_files = back", "queue")
    user.finishes(user.submit(*lines))
    assert sorted(os.listdir(user.dir / "back")) == ["deep", "kept"]
    (user.dir / "back/deep").rmdir()
    (user.dir / "back/deep").symlink_to("../in")
    assert "back/deep: it is a link" in user.reaches(user.submit(*lines), HELD)["HoldReason"]


def test_on_success_returns_only_the_streams_of_a_job_that_fails(user):
    user.script("job.sh", "echo said $1; touch made.$1; exit $1")
    job = user.submit(SANDBOXED, "when_to_transfer_output = ON_SUCCESS", "arguments = $(Process)",
                      "output = out.$(Process)", "transfer_output_files = made.$(Process)",
                      "queue 2")
    assert [ad["ExitCode"] for ad in user.all_finish(job, 2)] == [0, 1]
    assert user.exists("made.0") and not user.exists("made.1")
    assert user.read("out.1") == "said 1\n"


def test_job_that_on_exit_hold_holds_returns_its_outputs_as_usual(user):
    user.script("job.sh", "touch made; exit 3")
    ad = user.reaches(user.submit(SANDBOXED, "on_exit_hold = ExitCode == 3", "queue"), HELD)
    assert ad["HoldReasonCode"] == 3 and user.exists("made")
    assert not list(user.dir.glob("condor_failed*"))


def test_large_input_is_moved_twice_and_never_served_stale_or_altered(user):
    def run_jobs(count):
        job = user.submit(SANDBOXED, "transfer_input_files = big", 'transfer_output_files = ""',
                          "output = out.$(Process)", f"queue {count}")
        ads = user.all_finish(job, count)
        assert {user.read(f"out.{n}") for n in range(count)} == {user.out("cksum big")}
        return [ad.get("TransferInputCachedBytes", 0) for ad in ads]

    size = 3 << 20
    user.script("job.sh", "cksum big; echo spoilt | dd of=big conv=notrunc 2>/dev/null")
    big = user.write("big", random.Random(1).randbytes(size))
    eventually(lambda: user.write("clock").stat().st_ctime > big.stat().st_ctime + 0.05)
    assert sorted(run_jobs(8)) == [0] * 2 + [size] * 6

    before = big.stat()
    with big.open("r+b") as file:
        file.write(b"changed")
    os.utime(big, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_jobs(1) == [0]


def test_large_file_goes_there_and_back_unchanged(user):
    contents = random.Random(2).randbytes((17 << 20) + 12345)
    user.write("big", contents)
    user.script("job.sh", "mv big back")
    user.finishes(user.submit(SANDBOXED, "transfer_input_files = big", "queue"))
    assert (user.dir / "back").read_bytes() == contents


def test_bad_remap_is_refused_at_submit(user):
    user.write("job.sub", 'executable = /bin/true\ntransfer_output_remaps = "a = b; c"\nqueue\n')
    said = user.refusal("condor_submit job.sub")
    assert "job.sub, line 2" in said and "the remap 'c' lacks a side" in said


def test_system_pool_moves_files_as_their_user_and_caches_for_each_apart(alice, bob):
    big = alice.write("big", bytes(2 << 20))
    secret = alice.write("secret", "hers", 0o600)
    eventually(lambda: alice.write("clock").stat().st_ctime > big.stat().st_ctime + 0.05)
    cached = []
    for user in (alice, alice, alice, bob):
        user.script("job.sh", "touch made")
        ad = user.finishes(user.submit(SANDBOXED, f"transfer_input_files = {big}", "queue"))
        cached.append("TransferInputCachedBytes" in ad)
        assert (user.dir / "made").stat().st_uid == user.account.uid
    assert cached == [False, False, True, False]
    ad = bob.reaches(bob.submit(SANDBOXED, f"transfer_input_files = {secret}", "queue"), HELD)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (13, 13)


def test_slot_names_the_output_of_a_claims_later_job(user):
    user.script("job.sh", "echo $_CONDOR_SCRATCH_DIR")
    job = user.submit(SANDBOXED, "request_cpus = 16", "queue", "output = out.$$(Cpus)", "queue")
    user.all_finish(job, 2)
    assert user.read("out.16") == user.read("out"), "one claim has one sandbox"
