"""The standard universe on one host. test_standard_cluster.py has hosts that share no files."""

import errno
import os
import re
import resource
import signal
import time
from contextlib import ExitStack

import pytest

from tests.pool.test_hostile_input import MockStarter
from tests.support.containers import MARKER, make_image, runtime_config
from tests.support.disks import fuse_device, hung_disk, small_disk
from tests.support.pool import Pool, SystemPool
from tests.support.programs import CHECKOUT
from tests.support.user import HELD, IDLE, RUNNING, SLEEPER, Ev, User
from tests.support.waiting import eventually

STANDARD = "universe = standard\nexecutable = job.sh\noutput = out\nerror = err\n"
WALK = (CHECKOUT / "tests" / "support" / "file_walk.py").read_text()
SEEDS = os.environ.get("KUNTUR_WALK_SEEDS", "1").split()
AWAIT_GO = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture(scope="module")
def pools(site):
    if not os.path.exists("/dev/fuse"):
        pytest.skip("this machine has no FUSE")
    with fuse_device(0o666), Pool() as personal, SystemPool(site) as system:
        yield {"personal": personal, "system": system}


def user_of(pool):
    me = User(pool, getattr(pool, "site", None) and pool.site.alice)
    yield me
    print(pool.log_tails(), me.out("condor_q -af JobStatus HoldReason LastStartFailure"))
    me.empty_the_queue()


@pytest.fixture(params=["personal", "system"])
def anyone(request, pools):
    yield from user_of(pools[request.param])


@pytest.fixture
def user(pools):
    yield from user_of(pools["personal"])


@pytest.fixture
def alice(pools):
    yield from user_of(pools["system"])


def run(user, script, more=""):
    """Gives the words that the script printed, and the job's ad."""
    user.script("job.sh", script)
    ad = user.finishes(user.submit(STANDARD, more, "queue"))
    assert (ad["ExitCode"], user.read("err")) == (0, "")
    return user.read("out").split(), ad


def shadows(pool):
    parents = {p.pid for p in pool.processes() if p.name() == "condor_shadow"}
    return [p for p in pool.processes() if p.name() == "condor_shadow" and p.parent in parents]


def test_job_works_in_its_submit_folder_through_its_shadow(anyone):
    anyone.write("in", "twelve bytes")
    said, ad = run(anyone, """
        pwd; stat -f -c %T .; id -un; stat -c %U in
        cat > copy; echo scratch > $_CONDOR_SCRATCH_DIR/file; stat -f -c %T $TMPDIR | grep -c fuse
        true""", "input = in")
    name = anyone.account.name
    assert said == [str(anyone.dir), "fuseblk", name, name, "0"]
    assert anyone.read("copy") == "twelve bytes"
    assert (anyone.dir / "copy").owner() == name
    assert ad["JobUniverse"] == 1
    assert ad["RemoteCallBytesRead"] == 12 + len(anyone.read("job.sh"))
    assert ad["RemoteCallBytesWritten"] == 12 + len(anyone.read("out"))
    assert ad["RemoteCalls"] > 10 and ad["RemoteCallSeconds"] > 0
    why = " ".join(anyone.run(f"condor_why {ad['ClusterId']}").stdout.split())
    assert f"made {ad['RemoteCalls']} remote calls, which read {ad['RemoteCallBytesRead']} " in why


def start_walk(user, seed, steps):
    """Returns the cluster, and what a local folder gave."""
    user.write("walk.py", WALK)
    command = f"/usr/bin/python3 ../walk.py {seed} {steps}"
    user.script("job.sh", f"mkdir remote; cd remote; exec {command}")
    local = user.out(["sh", "-c", f"mkdir local; cd local; exec {command}"])
    return user.submit(STANDARD, "queue"), local


def check_walk(user, cluster, local):
    ad = user.finishes(cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"], user.read("err")) == (0, 1, "")
    assert user.lines("out") == local.splitlines()
    listing = "find . -printf '%p %M %n %l\\n' | sort; find . -type f -exec md5sum {} + | sort"
    assert (user.out(["sh", "-c", f"cd remote; {listing}"])
            == user.out(["sh", "-c", f"cd local; {listing}"]))
    assert not list(user.dir.glob(".condor*"))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_operations_do_as_in_a_local_folder(anyone, seed):
    check_walk(anyone, *start_walk(anyone, f"{seed}{anyone.account.uid}", 2500))


@pytest.mark.parametrize("seed", SEEDS)
def test_and_so_they_do_while_shadows_are_killed(user, seed):
    cluster, local = start_walk(user, seed, 3000)
    for step in range(100, 2000, 300):
        eventually(lambda: len(user.lines("out")) > step)
        for shadow in shadows(user.pool):
            shadow.kill()
    check_walk(user, cluster, local)
    assert Ev.RECONNECTED in [event.code for event in user.events(cluster)]


def test_open_files_outlast_the_schedd_even_without_a_name_or_permissions(user):
    user.script("job.sh", f"""
        echo gone > gone; echo old > replaced; echo new > new
        exec 3< gone 4< replaced 5> sealed
        rm gone; mv new replaced; chmod 0 sealed; ls -A | grep condor; echo ready
        {AWAIT_GO}
        cat <&3; cat <&4; echo written >&5; chmod 600 sealed; cat sealed""")
    cluster = user.submit(STANDARD, "queue")
    eventually(lambda: user.lines("out"))
    user.pool.daemon("condor_schedd").kill()
    user.logs(cluster, Ev.RECONNECTED)
    user.write("go")
    assert user.finishes(cluster)["NumJobStarts"] == 1
    assert user.read("out").split() == ["ready", "gone", "old", "written"]
    assert not list(user.dir.glob(".condor*"))


def test_only_the_part_that_is_read_travels(user):
    os.truncate(user.write("large"), 10 << 30)
    said, ad = run(user, "dd if=large bs=64k skip=100000 count=16 status=none | wc -c")
    assert said == [str(1 << 20)]
    assert 1 << 20 <= ad["RemoteCallBytesRead"] < 10_000_000


def test_large_file_is_copied_whole_and_a_large_folder_is_listed(user):
    user.write("large", os.urandom(20_000_001))
    for number in range(700):
        user.write(f"many/{number:x>{number % 40}}")
    said, _ = run(user, "cp large copy; cmp large copy; ls many | sort -u | wc -l; rm -r many")
    assert said == ["700"] and not user.exists("many")
    assert (user.dir / "copy").read_bytes() == (user.dir / "large").read_bytes()


def test_limit_on_open_files(user):
    user.write("file")
    user.write("hoard.py", """if True:
        import os, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (5000, 5000))
        try:
            while True:
                last = os.open("file", os.O_RDONLY)
        except OSError as error:
            print(last, error.errno)""")
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 5000:
        pytest.skip("the tests may have too few descriptors")
    (last, number), _ = run(user, "exec /usr/bin/python3 - < hoard.py")
    assert 4090 < int(last) < 4100 and int(number) == errno.EMFILE


def test_jobs_that_append_to_one_file_lose_no_line(user):
    user.script("job.sh", "for n in $(seq 100); do echo $1 $n; done >> shared")
    user.all_finish(user.submit(STANDARD, "arguments = $(Process)", "queue 4"), 4)
    assert sorted(user.lines("shared")) == sorted(
        f"{job} {n}" for job in range(4) for n in range(1, 101))


def test_listed_paths_and_streams_elsewhere_are_served_and_inputs_only_to_read(anyone):
    other = User(anyone.pool, anyone.account)
    other.write("data/file", "data")
    other.write("single", "single")
    other.mkdir("results")
    (anyone.dir / "shortcut").symlink_to(other.dir / "results")
    program = other.script("job.sh", f"""
        cat {other.dir}/data/file {other.dir}/single
        echo made > shortcut/made; stat -f -c ' %T' shortcut/ $0
        touch {other.dir}/data/new; ln {other.dir}/single hard; echo > {other.dir}/single""")
    cluster = anyone.submit(f"""
        universe = standard
        executable = {program}
        output = {other.dir}/out
        error = {other.dir}/err
        remote_paths = shortcut
        transfer_input_files = {other.dir}/data, {other.dir}/single
        queue""")
    anyone.finishes(cluster)
    assert other.read("out").split() == ["datasingle", "fuseblk", "fuseblk"]
    assert other.read("results/made") == "made\n"
    assert other.read("err").count("Read-only file system") == 2
    assert (other.read("single"), other.exists("data/new")) == ("single", False)


def test_program_and_streams_are_served_where_links_lead_them(anyone):
    other = User(anyone.pool, anyone.account)
    other.script("build/program", "cat; stat -fL -c %T $0 in logs/$1 data/ shortcut/")
    other.write("input", "read\n")
    for name in ("logs", "data"):
        other.mkdir(name)
    (other.dir / "mount").symlink_to("data")
    for name, target in {"job.sh": f"../{other.dir.name}/build/program", "in": other.dir / "input",
                         "logs": other.dir / "logs", "data": "shortcut", "loop": "loop",
                         "shortcut": other.dir / "mount"}.items():
        (anyone.dir / name).symlink_to(target)
    cluster = anyone.submit(STANDARD, "input = in", "output = logs/$(Process)",
                            "arguments = $(Process)", "remote_paths = data, loop", "queue 2")
    for ad in anyone.all_finish(cluster, 2):
        assert other.read(f"logs/{ad['ProcId']}").split() == ["read"] + ["fuseblk"] * 5
        assert ad["RemoteStreamPaths"] == f"{other.dir}/logs/{ad['ProcId']}"
        assert f"{other.dir}/mount" in ad["RemotePaths"].split(",")


def test_program_may_be_a_link_to_one_of_the_systems(anyone):
    link = User(anyone.pool, anyone.account).dir / "echo"
    link.symlink_to("/bin/echo")
    anyone.finishes(anyone.submit(STANDARD, f"executable = {link}", "arguments = ran", "queue"))
    assert anyone.read("out") == "ran\n"


@pytest.mark.parametrize("line, answer", [("remote_paths = /etc/hosts", "ERROR"),
                                          ("max_transfer_output_mb = 1", "WARNING")])
def test_command_that_cannot_be_honoured_is_named(user, line, answer):
    user.script("job.sh", "true")
    user.write("job.sub", f"{STANDARD}{line}\nqueue\n")
    assert f"{answer}: job.sub, line 5: {line}:" in user.run("condor_submit job.sub").stderr


@pytest.mark.parametrize("mode", ["universe = standard", "should_transfer_files = yes"])
def test_interactive_job_leaves_an_earlier_runs_output(user, mode):
    user.write("job.sub", f"{mode}\noutput = out\nerror = err\nqueue\n")
    for name in ("out", "err"):
        user.write(name, "earlier")
    user.finishes(user.submitted("condor_submit -interactive job.sub", "echo here > made"))
    assert [user.read(name) for name in ("out", "err", "made")] == ["earlier", "earlier", "here\n"]


def test_site_decides_on_a_container_in_which_all_is_still_served(pools):
    config = runtime_config("bwrap") or pytest.skip("bwrap is not installed")
    with Pool(config + "SINGULARITY_JOB = TARGET.JobUniverse == 1") as pool:
        user, other = User(pool), User(pool)
        if eventually(lambda: user.slots("HasContainer =!= undefined"))[0]["HasContainer"] is False:
            pytest.skip("bwrap does not work here")
        image = f'+SingularityImage = "{make_image(User(pool).dir / "image")}"'
        said, _ = run(user, f"cat {MARKER} {other.write('in', 'data')}; echo > {other.dir}/made",
                      f"{image}\nremote_paths = {other.dir}")
        assert said == ["first", "data"] and other.exists("made")
        outside = user.submit(SLEEPER, image, "docker_network_type = none", "queue")
        assert "only a container" in user.reaches(outside, HELD)["HoldReason"]


def test_scratch_folder_moves_if_the_jobs_folder_holds_it(user):
    user.script("job.sh", "echo $_CONDOR_SCRATCH_DIR; grep -c ^ClusterId $_CONDOR_JOB_AD")
    user.finishes(user.submit(STANDARD, f"remote_paths = {user.pool.dir}", "queue"))
    assert user.read("out").split() == ["/condor_scratch", "1"]


def test_job_of_a_system_pool_is_confined_and_cannot_gain_privilege(alice):
    said, _ = run(alice, "grep NoNewPrivs /proc/self/status; grep CapEff /proc/self/status")
    assert said == ["NoNewPrivs:", "1", "CapEff:", "0" * 16]


def test_shadow_serves_nothing_else_whatever_is_asked(alice):
    other = User(alice.pool, alice.account)
    private, shown = other.write("private", "for my eyes"), other.write("shown/file", "read only")
    (alice.dir / "door").symlink_to(other.dir)
    (alice.dir / "window").symlink_to(private)
    own = alice.write("own")
    job = alice.submit("universe = standard", SLEEPER, f"transfer_input_files = {shown.parent}",
                       "queue")

    def call(kind, path, more="", body=""):
        starter.say("file-call", f'Call="{kind}"\nPath="{path}"\n{more}\n'.replace("\n\n", "\n"),
                    body)
        answer = starter.hear("file-answer")
        assert "for my eyes" not in answer
        return errno.errorcode.get(int(re.search(r"Errno=(\d+)", answer)[1]))

    with MockStarter(alice, job) as starter:
        assert call("open", own, "Handle=1\nFlags=2") is None
        assert call("open", shown, "Handle=2") is None
        for path in (private, alice.dir / "door/private", alice.dir / "window",
                     alice.dir / ".." / other.dir.name / "private", f"{alice.dir}x", "private"):
            assert call("read", path, "Handle=3\nSize=99")
            assert call("create", path, "Handle=3\nFlags=6\nMode=384")
            assert call("change", path, "Changes=4")
            assert call("survey", path)
        for path in (private, alice.dir / "door/private", shown):
            assert call("remove", path)
            assert call("rename", alice.dir / "taken", f'Other="{path}"')
            assert call("rename", path, f'Other="{own}"')
            assert call("link", alice.dir / "taken", f'Other="{path}"')
            assert call("keep", path)
        assert call("open", shown, "Handle=3\nFlags=1") == "EROFS"
        assert call("write", own, "Handle=2", "forged") == "EROFS"
        assert call("change", own, "Handle=2\nChanges=1") == "EROFS"
        assert call("remove", alice.dir, "Flags=16") == "EBUSY"
        assert call("unheard-of", own) == "ENOTSUP"
    assert (private.read_text(), shown.read_text()) == ("for my eyes", "read only")
    assert sorted(os.listdir(other.dir)) == ["private", "shown"]


def test_other_jobs_shadow_serves_no_file_at_all(alice):
    job = alice.submit(SLEEPER, "queue")
    with MockStarter(alice, job) as starter:
        starter.say("file-call", f'Call="stat"\nPath="{alice.dir}"\n')
        assert f"Errno={errno.EACCES}\n" in starter.hear("file-answer")


def test_checkpoint_exit_code_starts_it_again_on_its_own_files(anyone):
    said, _ = run(anyone, "echo >> count; wc -l < count; [ $(wc -l < count) = 3 ] || exit 85",
                  "checkpoint_exit_code = 85")
    assert said == ["1", "2", "3"]


@pytest.mark.parametrize("line, code", [("remote_paths = {}/absent", 13), ("input = {}/absent", 8),
                                        ("output = {}/absent/out", 7)])
def test_path_that_is_missing_holds_the_job_by_name(user, line, code):
    user.script("job.sh", "true")
    ad = user.reaches(user.submit(STANDARD, line.format(user.pool.root), "queue"), HELD)
    assert ad["HoldReasonCode"] == code
    assert f"{user.pool.root}/absent" in ad["HoldReason"] and "No such file" in ad["HoldReason"]


def test_write_that_was_thought_done_and_failed_holds_the_job(pools):
    with Pool() as pool:
        user = User(pool)
        with small_disk(user.dir / "small", user.account):
            user.script("job.sh", "head -c 3000000 /dev/zero > small/large; exit 0")
            ad = user.reaches(user.submit(STANDARD, "queue"), HELD)
    assert ad["HoldReasonCode"] == 12
    assert "small/large on the submit host: No space left" in ad["HoldReason"]


def test_job_that_waits_for_a_hung_disk_can_be_removed(user):
    user.script("job.sh", f"echo ready; {AWAIT_GO}; echo asking; cat hung/file")
    cluster = user.submit(STANDARD, "job_max_vacate_time = 0", "queue")
    eventually(lambda: user.lines("out"))
    with hung_disk(user.mkdir("hung")):
        user.write("go")
        eventually(lambda: "asking" in user.lines("out"))
        user.out(f"condor_rm {cluster}")
        user.logs(cluster, Ev.ABORTED)
    eventually(lambda: "cat" not in [process.name() for process in user.pool.processes()])


def test_job_pauses_while_its_shadow_does_and_is_told_nothing(user):
    user.script("job.sh", f"echo ready; {AWAIT_GO}; echo on")
    cluster = user.submit(STANDARD, "queue")
    eventually(lambda: user.lines("out"))
    with ExitStack() as stack:
        for shadow in shadows(user.pool):
            shadow.kill(signal.SIGSTOP)
            stack.callback(shadow.kill, signal.SIGCONT)
        user.write("go")
        eventually(lambda: any(re.search("request_wait|fuse", process.read("wchan"))
                               for process in user.pool.processes()))
        time.sleep(2)  # the wait that is to be measured
        assert user.statuses(cluster) == [RUNNING]
    ad = user.finishes(cluster)
    assert ad["ExitCode"] == 0 and ad["RemoteCallSeconds"] > 1
    assert user.lines("out") == ["ready", "on"]


def test_link_on_the_execute_host_cannot_lead_a_mount_over_the_system(alice):
    alice.script("job.sh", "true")
    other = User(alice.pool, alice.account)
    (other.dir / "link").symlink_to("/etc")
    cluster = alice.submit(STANDARD, f'+RemotePaths = "{other.dir}/link"', "queue")
    assert "leads to /etc, which is the system's" in eventually(
        lambda: alice.queue(cluster)[0].get("LastStartFailure"))


def test_job_cannot_bring_its_own_in_the_place_of_the_sites_wrapper(pools, site):
    wrapper = pools["system"].admin.script("site/wrapper", 'echo wrapped; exec "$@"')
    with SystemPool(site, f"USER_JOB_WRAPPER = {wrapper}") as pool:
        alice = User(pool, site.alice)
        assert run(alice, "true")[0] == ["wrapped"]
        job = alice.submit(STANDARD, f"remote_paths = {wrapper.parent}", "queue")
        assert "would hide this machine's USER_JOB_WRAPPER" in eventually(
            lambda: alice.queue(job)[0].get("LastStartFailure"))


@pytest.mark.parametrize("mode, config", [(0o600, ""), (0o666, "ENABLE_STANDARD_UNIVERSE = false")])
def test_machine_that_cannot_says_so_and_is_not_matched(pools, mode, config):
    with fuse_device(mode), Pool(config) as pool:
        user = User(pool)
        user.script("job.sh", "true")
        cluster = user.submit(STANDARD, "queue")
        assert [ad["HasRemoteSyscalls"] for ad in user.slots()] == [False]
        eventually(lambda: "HasRemoteSyscalls" in user.run(f"condor_why {cluster}").stdout)
        assert user.statuses(cluster) == [IDLE]
        assert ("cannot open /dev/fuse" in pool.log("StarterLog")) == (not config)
