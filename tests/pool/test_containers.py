"""Jobs in containers: under bubblewrap in a personal pool, and under Apptainer in a system pool.

`make containercheck` runs these the other way round too, and the tests of plain jobs in containers.
"""

import os
import re
import signal
import stat

import pytest

from tests.support.containers import (MARKER, find_program, make_image, make_sif, running_registry,
                                      runtime_config)
from tests.support.pool import Pool, SystemPool
from tests.support.programs import discard, scratch_folder
from tests.support.user import HELD, IDLE, RUNNING, Ev, User
from tests.support.waiting import eventually
from tests.support.web import WebServer

SYSTEM_RUNTIME = os.environ.get("KUNTUR_SYSTEM_RUNTIME", "apptainer")


@pytest.fixture(scope="module")
def shelf():
    """Has `image`, and `data` for the site to bind."""
    folder = scratch_folder("images")
    make_image(folder / "image")
    (folder / "data").mkdir()
    (folder / "data/fact").write_text("shared\n")
    yield folder
    discard(folder)


def pool_with(request, runtime):
    shelf = request.getfixturevalue("shelf")
    config = runtime_config(runtime) or pytest.skip(f"{runtime} is not installed")
    config += "\n".join([
        f'SINGULARITY_BIND_EXPR = TARGET.Binds ?: "{shelf}/data:/data:ro /nonexistent"',
        "DOCKER_VOLUMES = ALL, SOME", "DOCKER_MOUNT_VOLUMES = ALL",
        f"DOCKER_VOLUME_DIR_ALL = {shelf}/data:/all:ro",
        f"DOCKER_VOLUME_DIR_SOME = {shelf}/data:/some",
        "DOCKER_VOLUME_DIR_SOME_MOUNT_IF = WantSome", "DOCKER_IMAGE_CACHE_SIZE = 1",
        "MACHINE_RESOURCE_GPUs = GPU-1", "MASTER_BACKOFF_CONSTANT = 0"])
    with (SystemPool(request.getfixturevalue("site"), config) if runtime == SYSTEM_RUNTIME
          else Pool(config)) as pool:
        [[works, trouble]] = eventually(lambda: re.findall(
            "(true|false) (.*)", pool.admin.out("condor_status -af HasContainer ContainerTrouble")))
        if works == "false" and "namespace" in trouble:
            pytest.skip(trouble)
        assert works == "true", trouble
        yield pool


@pytest.fixture(scope="module")
def bwrap_pool(request):
    yield from pool_with(request, "bwrap")


@pytest.fixture(scope="module")
def apptainer_pool(request):
    yield from pool_with(request, "apptainer")


def user_under(request, runtime):
    pool = request.getfixturevalue(f"{runtime}_pool")
    me = User(pool, pool.site.alice if isinstance(pool, SystemPool) else None)
    me.image = f"container_image = {request.getfixturevalue('shelf')}/image"
    yield me
    print(pool.log_tails(), me.out("condor_q -af HoldReason LastStartFailure"))
    me.empty_the_queue()


@pytest.fixture(params=["bwrap", "apptainer"])
def user(request):
    yield from user_under(request, request.param)


@pytest.fixture
def folders_only(request):
    yield from user_under(request, "bwrap")


@pytest.fixture
def any_image(request):
    yield from user_under(request, "apptainer")


@pytest.fixture(scope="module")
def registry(shelf):
    program = find_program("docker-registry") or pytest.skip("docker-registry is not installed")
    with running_registry(program, shelf) as running:
        yield running


def submit(user, script, *lines):
    user.script("job.sh", script)
    return user.submit("executable = job.sh", "output = out", "error = err", *lines, "queue")


def output_of(user, job):
    """Of a job that has to succeed, and to have nothing of the runtime's in its streams."""
    user.logs(job, Ev.SUBMIT)
    eventually(lambda: {Ev.TERMINATED, Ev.HELD} & set(user.life(job)))
    assert Ev.HELD not in user.life(job)
    assert (user.read("err"), user.finishes(job)["ExitCode"]) == ("", 0)
    return user.lines("out")


def test_job_sees_its_image_its_folder_and_the_sites_binds_and_no_more(user):
    user.write("in", "typed\n")
    job = submit(user, f"""
        cat {MARKER} - /data/fact; pwd; id -un; echo $$
        echo "$ODD"; [ "$HOME" = "$_CONDOR_SCRATCH_DIR" ] && [ -r "$_CONDOR_JOB_AD" ] && echo home
        for place in /data /etc /; do (: > $place/x) 2>/dev/null && echo "wrote in $place"; done
        ls {user.pool.dir}/spool /usr/bin/python3 2>/dev/null
        : > /tmp/mine-{os.getpid()}; df -m --output=size /dev/shm; ls /proc/self/fd; : > made
    """, user.image, "input = in", "request_memory = 256",
                 """environment = "ODD='$(DOLLAR)(id) `id` \\ ""q""' APPTAINER_BIND=/usr" """)
    said = [line.strip() for line in output_of(user, job)]
    assert user.exists("made") and not os.path.exists(f"/tmp/mine-{os.getpid()}")
    assert int(said.pop(5)) < 100  # its own process ids
    assert said == ["first", "typed", "shared", str(user.dir), user.account.name,
                    '$(id) `id` \\ "q"', "home", "1M-blocks", "256", "0", "1", "2", "3"]


def test_folder_travels_with_its_links_and_scratch_can_have_another_name(user):
    make_image(user.dir / "images/mine")
    job = submit(user, f"""
        cat {MARKER}; pwd; echo $0 $TMPDIR $_CONDOR_JOB_AD; ls -ld /bin; echo kept > /work/x
        cat /work/x; echo result > result; echo $LD_LIBRARY_PATH $_CONDOR_AssignedGPUs
    """, "container_image = images/mine/", "should_transfer_files = yes", "request_gpus = 1",
                 "container_target_dir = /srv/job", "mount_under_scratch = /work")
    marker, folder, paths, link, kept, gpu = output_of(user, job)
    assert (marker, folder, paths) == ("first", "/srv/job",
                                       "/srv/job/job.sh /srv/job /srv/job/.job.ad")
    assert link.endswith("/bin -> usr/bin") and kept == "kept" and user.read("result") == "result\n"
    assert gpu == "/.singularity.d/libs GPU-1"
    eventually(lambda: not list(user.pool.dir.glob("execute/dir_*")))


def test_exit_status_and_death_by_signal_are_the_jobs_own(user):
    job = user.submit(user.image, "shell = $(how)", "queue how from (", "exit 137", "exit 255",
                      "kill -KILL $(DOLLAR)$(DOLLAR)", ")")
    assert [(ad["ExitBySignal"], ad.get("ExitCode"), ad.get("ExitSignal"))
            for ad in user.all_finish(job, 3)] == [(False, 137, None), (False, 255, None),
                                                   (True, None, signal.SIGKILL)]


def test_signal_reaches_the_job_which_goes_on_from_its_checkpoint(user):
    job = submit(user, """
        [ -e saved ] && exec cat saved
        trap 'echo half way > saved; exit 85' USR1; echo ready >&2; sleep 600 & wait
    """, user.image, "kill_sig = SIGUSR1", "checkpoint_exit_code = 85", "stream_error = true",
                 "should_transfer_files = yes", "transfer_container = false")
    eventually(lambda: user.lines("err"))
    eventually(lambda: user.queue(job)[0].get("NumPids") == 2)
    user.out(f"condor_vacate_job {job}")
    ad = user.finishes(job)
    assert (ad["ExitCode"], user.lines("out")) == (0, ["half way"])
    assert ad["MemoryUsage"] < 8 and ad["RemoteUserCpu"] + ad["RemoteSysCpu"] < 0.1


def test_failures_of_the_runtime_and_of_the_program_are_told_apart(user):
    user.script("job.sh", "", "/usr/bin/python3")
    jobs = [user.submit(*lines, "queue") for lines in [
        (user.image, "executable = job.sh"),
        (user.image, "executable = nowhere"),
        (user.image, "executable = job.sh", f'+Binds = "{user.dir}:/proc/sys/no"'),
        (user.image, "executable = job.sh", '+Binds = "relative"'),
        ("container_image = /no/image", "transfer_container = false", "executable = job.sh")]]
    for job, (code, reason) in zip(jobs, [
            (6, "job.sh' in the container"), (6, "cannot execute 'nowhere'"),
            (45, "runtime .* could not start the job: .*/proc/sys/no"),
            (45, 'SINGULARITY_BIND_EXPR has "relative"'), (45, "/no/image: No such file")]):
        ad = user.reaches(job, HELD)
        assert (ad["HoldReasonCode"], ad["NumJobStarts"]) == (code, 0), ad["HoldReason"]
        assert re.search(reason, ad["HoldReason"])


def test_job_whose_runtime_is_killed_is_held_and_leaves_nothing(folders_only):
    user = folders_only
    job = user.submit(user.image, "executable = sleep", "arguments = 600", "queue")
    user.logs(job, Ev.EXECUTE)
    [runtime] = [process for process in user.pool.processes() if process.name() == "bwrap"]
    family = runtime.family()
    runtime.kill()
    assert "ended before the job did" in user.reaches(job, HELD)["HoldReason"]
    assert len(family) == 3 and not any(process.is_alive() for process in family)


def test_site_can_put_plain_jobs_in_containers(own_pool, shelf, bwrap_pool):
    user = own_pool(runtime_config("bwrap") + "\n".join([
        "SINGULARITY_JOB = !TARGET.Trusted", f'SINGULARITY_IMAGE_EXPR = "{shelf}/image"',
        "SINGULARITY_TARGET_DIR = /srv",
        "DOCKER_SHM_SIZE = 1024 * 1024 * TARGET.RequestMemory / 2"]))
    script = f"[ -e {MARKER} ] && df -m --output=size /dev/shm; pwd"
    said = output_of(user, submit(user, script, "+Trusted = false", "request_memory = 128"))
    assert [line.strip() for line in said] == ["1M-blocks", "64", "/srv"]
    assert output_of(user, submit(user, script, "+Trusted = true")) == [str(user.dir)]


def test_job_can_name_its_image_in_the_old_way_and_do_without_a_network(folders_only, shelf):
    user = folders_only
    said = output_of(user, submit(user, f"cat {MARKER} /proc/net/dev", "docker_network_type = none",
                                  f'+SingularityImage = "{shelf}/image"'))
    assert said[0] == "first" and "lo:" in [line.split()[0] for line in said]
    assert not any(line.split()[0].startswith("eth") for line in said)


def test_job_that_no_machine_has_a_runtime_for_is_told_so(folders_only):
    user = folders_only
    job = user.submit("docker_image = 127.0.0.1:1/lab/none", "queue")
    said = " ".join(user.out(f"condor_why {job}").split())
    assert "no machine has a container runtime for its image" in said and "qedit" not in said
    assert "Apptainer: not found" in said and user.statuses(job) == [IDLE]


@pytest.mark.parametrize("lines, complaint", [
    ("docker_image = d\ndocker_network_type = bridge", "cannot enforce that; write host or none"),
    ("docker_network_type = none", "only a container"),
    ("docker_image = a b", "one name"),
    ("docker_image = a.sif", "use container_image"),
    ("container_image = library://a/b", "cannot pull that"),
    ("docker_image = d\nmount_under_scratch = /tmp, var", "full path"),
    ("docker_image = d\ndocker_pull_policy = never", "write always or missing"),
    ("docker_image = d\ncontainer_target_dir = srv", "full path"),
    ("docker_image = d\ncontainer_image = .", "remove one"),
    ("docker_image = d\nuniverse = local", "has no containers")])
def test_mistakes_are_refused(folders_only, lines, complaint):
    folders_only.write("job.sub", f"executable = /bin/true\n{lines}\nhold = true\nqueue\n")
    assert complaint in folders_only.refusal("condor_submit job.sub")


def test_sif_file_travels_or_is_pulled_from_the_web_once(any_image, shelf):
    user = any_image
    sif = make_sif(shelf / "image", user.dir / "mine.sif")
    assert output_of(user, submit(user, f"cat {MARKER}; ls", "container_image = mine.sif",
                                  "should_transfer_files = yes"))[0] == "first"
    assert "mine.sif" in user.lines("out")
    with WebServer() as web:
        web.files["/a.sif"] = sif.read_bytes()
        for _ in range(2):
            job = submit(user, f"cat {MARKER}", f"container_image = {web.url}/a.sif")
            assert output_of(user, job) == ["first"]
        assert [request.method for request in web.requests].count("GET") == 1


def test_file_that_is_no_image_is_not_run_as_a_recipe(any_image, shelf):
    user = any_image
    user.write("a.sif", f"Bootstrap: localimage\nFrom: {shelf}/image\n%setup\n: > {user.dir}/ran\n")
    ad = user.reaches(submit(user, "true", "container_image = a.sif"), HELD)
    assert ad["HoldReasonCode"] == 45 and not user.exists("ran")


def test_docker_job_keeps_its_entry_point_command_and_environment(any_image, registry, shelf):
    user = any_image
    image = make_image(user.dir / "built")
    user.script(image / "entry", 'echo "entry $GREETING"; exec "$@"').chmod(0o4700)
    name = registry.push("lab/app", image, Entrypoint=["/entry"], Cmd=["sh", "-c", "echo '$x'"],
                         Env=["GREETING=$HOME `id`", "PATH=/bin"])
    user.script("job.sh", f"cat /all/fact /some/fact /data/fact 2>&1; ls {user.dir} 2>&1; true")

    def said(who, *lines):
        return output_of(who, who.submit(f"docker_image = {name}", "output = out", "error = err",
                                         *lines, "queue"))

    assert said(user) == ["entry $HOME `id`", "$x"]
    assert said(user, f"arguments = cat {MARKER}", "environment = GREETING=hi") == ["entry hi",
                                                                                    "first"]
    assert said(user, "executable = id", "arguments = -u")[1:] == [str(user.account.uid)]
    everyones, some, *unseen = said(user, "executable = job.sh", "+WantSome = true",
                                    "docker_override_entrypoint = true")
    assert (everyones, some) == ("shared", "shared")
    assert len(unseen) == 2 and all("No such file" in line for line in unseen)
    if isinstance(user.pool, SystemPool):
        assert said(User(user.pool, user.pool.site.bob))[1:] == ["$x"]
    assert registry.pulls("lab/app") == 1

    [cached] = eventually(lambda: len(found := list(user.pool.dir.glob("spool/images/*"))) == 1
                          and found)
    assert stat.S_IMODE((cached / "root/entry").stat().st_mode) == 0o755
    registry.push("lab/app", image, Cmd=["sh", "-c", "echo newer"])
    user.pool.daemon("condor_startd").kill()
    assert said(user)[1:] == ["$x"]
    assert said(user, "docker_pull_policy = always") == ["newer"]
    eventually(lambda: not cached.exists())


def test_image_that_the_registry_lacks_holds_its_job(any_image, registry):
    job = any_image.submit(f"container_image = docker://{registry.address}/lab/none", "queue")
    ad = any_image.reaches(job, HELD)
    assert ad["HoldReasonCode"] == 35 and "MANIFEST_UNKNOWN" in ad["HoldReason"]


def test_pull_that_hangs_ends_with_its_job(any_image):
    with WebServer() as web:
        web.files["/slow.sif"] = bytes(1000)
        web.mishaps = ["stall"]
        job = any_image.submit(f"container_image = {web.url}/slow.sif", "queue")
        eventually(lambda: web.requests)
        any_image.reaches(job, RUNNING)
        any_image.empty_the_queue()
        eventually(lambda: "apptainer" not in [each.name() for each in any_image.pool.processes()])
