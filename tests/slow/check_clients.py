"""HTCondor's own tools, and workflow tools that run our commands, each as its makers ship it."""

import re
import textwrap

import pytest

from tests.pool import conftest
from tests.support.clients import PRELUDE, Visitor, conda, debian_tools
from tests.support.network import Network
from tests.support.user import COMPLETED, HELD, IDLE, OWNER, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

pool, site, user = conftest.pool, conftest.site, conftest.user

# HTCondor's tools cannot look up a name that has neither a dot nor an @.
POOL_CONFIG = "SCHEDD_NAME = queue@test"
TO_SCHEDD = {"_CONDOR_SCHEDD_HOST": "queue@test"}
TOOLS = {"23.9.6": debian_tools, "25.7.2": lambda: conda("tools")}


@pytest.fixture(params=TOOLS)
def tools(request):
    return request.param, TOOLS[request.param]()


@pytest.fixture
def visitor(user, tools):
    visitor = Visitor(user, tools[1])
    assert tools[0] in visitor.out("condor_version")
    return visitor


def submit(visitor, text, options=""):
    visitor.write("job.sub", f"log = job.log\n{textwrap.dedent(text)}\n")
    return int(re.search(r"cluster (\d+)\.", visitor.out(f"condor_submit {options} job.sub"))[1])


def test_status(user, visitor):
    for options in ("-af Name Cpus", "-schedd -af Name", "-master -af Name", "-collector -af Name",
                    "-negotiator -af Name", "-constraint 'Cpus > 99' -af Name"):
        assert visitor.rows(f"condor_status {options}") == user.rows(f"condor_status {options}")
    assert "Unclaimed" in visitor.out("condor_status")
    assert "slot1@" not in visitor.out("condor_status -compact")
    assert {"Machine", "Scheduler"} <= set(visitor.out("condor_status -any -af MyType").split())


def test_life_of_jobs(user, visitor):
    cluster = submit(visitor, f"{SLEEPER}queue 3")
    eventually(lambda: user.statuses() == [RUNNING] * 3)
    assert f"{cluster}.0-2" in visitor.out("condor_q")
    assert "3 jobs; 0 completed, 0 removed, 0 idle, 3 running" in visitor.out("condor_q -totals")
    assert visitor.out("condor_q -nobatch -run").count("slot1_") == 3
    eventually(lambda: visitor.rows(f"condor_q -global {cluster}.1 -af Owner") == [[OWNER]])
    assert [ad["Cmd"] for ad in visitor.ads("condor_q")] == ["/bin/sleep"] * 3
    assert "does not group jobs" in visitor.refusal("condor_q -autocluster")
    eventually(lambda: OWNER in visitor.out("condor_status -submitters -af Name"))
    assert OWNER in visitor.out("condor_userprio")

    assert visitor.out(f"condor_hold -reason why {cluster}.0") == f"Job {cluster}.0 held\n"
    assert user.reaches(f"{cluster}.0", HELD)["HoldReason"] == f"why (by user {OWNER})"
    for change in (f"-p 5 {cluster}.1", f"+3 {cluster}", f"-1 {OWNER}", "+10 -a"):
        visitor.out(f"condor_prio {change}")
    assert user.out("condor_q -af JobPrio").split() == ["12", "17", "12"]
    assert "3 matching jobs" in visitor.out(f"condor_qedit {cluster} Requirements false")
    assert "No attributes were set" in visitor.refusal(f"condor_qedit {cluster} JobStatus 1")
    assert "No attributes were set" in visitor.refusal(f"condor_qedit {cluster + 1} JobPrio 1")
    released = visitor.run(f"condor_release {cluster}")
    assert (released.returncode, released.stderr) == (0, "")
    user.reaches(f"{cluster}.0", IDLE)

    assert visitor.out(f"condor_rm {cluster}.0") == f"Job {cluster}.0 marked for removal\n"
    assert f"Job {cluster}.9 not found" in visitor.refusal(f"condor_rm {cluster}.9")
    visitor.out(f"condor_rm {cluster}")
    user.all_finish(cluster, 3)
    assert sorted(visitor.out(f"condor_history {cluster} -af ProcId JobStatus", env=TO_SCHEDD)
                  .splitlines()) == ["0 3", "1 3", "2 3"]
    assert len(visitor.rows("condor_history -name queue@test -limit 2")) == 1 + 2


def test_submit_of_several_clusters_and_its_refusal(user, visitor):
    first = submit(visitor, "hold = true\nexecutable = /bin/true\nqueue 2\n"
                            "executable = /bin/false\nqueue")
    visitor.write("bad.sub", 'executable = /bin/true\n+Owner = "root"\nqueue\n')
    assert "cannot have another Owner" in visitor.refusal("condor_submit bad.sub")
    assert user.rows("condor_q -af ClusterId Cmd") == [
        [str(first), "/bin/true"], [str(first), "/bin/true"], [str(first + 1), "/bin/false"]]


def test_factory(user, visitor):
    for name in "abc":
        user.script(f"{name}.sh", f"echo {name} $1")
    cluster = submit(visitor, """
        executable = $(x).sh
        arguments = $(Step)
        output = out.$(Process)
        max_idle = 1
        queue 2 x in [1:] (a, b, c)""")
    user.all_finish(cluster, 4)
    assert [user.read(f"out.{n}") for n in range(4)] == ["b 0\n", "b 1\n", "c 0\n", "c 1\n"]
    cluster = submit(visitor, f"{SLEEPER}hold = true\nmax_materialize = 2\nqueue 5", "-factory")
    assert user.statuses() == [HELD, HELD]
    assert visitor.rows("condor_q -factory -af ClusterId JobsHeld") == [[str(cluster), "2"]]
    visitor.out(f"condor_rm {cluster}")
    eventually(lambda: not user.rows("condor_q -factory -af ClusterId"))


VARYING = [
    "arguments = $(x) $(Process)", "arguments = \"'$(x) y' $(Row)\"", "input = $(x)/in",
    "output = $(x)/out\nerror = err.$(x)", "log = $(x).log", "initialdir = ./$(x)/",
    "initialdir = $(x)\ntransfer_input_files = in, ../job.sub\noutput = out",
    "should_transfer_files = yes\ntransfer_input_files = $(x)/in, job.sub",
    'transfer_output_files = $(x), o\ntransfer_output_remaps = "o = $(x)/o"',
    "request_memory = $(n)GB\nrequest_disk = $(n)00\nrequest_cpus = $(n)",
    "request_Licences = $(n)",
    "request_gpus = 1\nrequire_gpus = Capability > $(n)", "priority = $(n)\nrank = Memory * $(n)",
    "accounting_group = physics\naccounting_group_user = $(x)", "accounting_group = $(x)",
    "max_retries = $(n)", "periodic_remove = NumJobStarts > $(n)\nbatch_name = $(x)",
    '+Sample = "$(x)"\nMY.Number = $(n) + 1', "concurrency_limits = $(x)",
    "allowed_execute_duration = $(n)00", "universe = local\narguments = $(x)",
    "container_image = docker://127.0.0.1:1/image\narguments = $(x)",
    "universe = docker\ndocker_image = 127.0.0.1:1/$(x)",
]


def test_factory_makes_the_jobs_that_the_client_would_or_refuses(user, visitor):
    # Those of the submit itself, of a factory, and what the client works out from files.
    beside = re.compile("ClusterId|QDate.*|Entered.*|GlobalJobId|ServerTime|JobMaterialize.*|"
                        "VaryingAttrs|Requirements|DiskUsage.*|TransferInputSizeMB|FACTORY.*")
    for name in "abc":
        user.write(f"{name}/in")

    def describe(lines):
        user.write("job.sub", f"executable = /bin/true\nhold = true\n{lines}\n"
                              "queue x, n from (\na 1\nb 2\nc 3\n)\n")

    def jobs(options):
        cluster = visitor.out(f"condor_submit -terse {options} job.sub").split(".")[0]
        return [{name.lower(): value for name, value in ad.items() if not beside.fullmatch(name)}
                for ad in user.queue(cluster)]

    for lines in VARYING:
        describe(lines)
        made_late = jobs("-factory")
        assert len(made_late) == 3 and made_late == jobs(""), lines
    describe("max_retries = 2\non_exit_remove = ExitCode == $(n)")
    assert "how OnExitRemove varies" in visitor.refusal("condor_submit -factory job.sub")


@pytest.mark.parametrize("spooler", ["theirs", "ours"])
def test_spool(user, visitor, spooler):
    user.write("deep/er/in", "text\n")
    user.write("loose/also", "more\n")
    user.mkdir("outs")
    user.script("job.sh", "cat deep/er/in; cat also >&2")
    cluster = submit(visitor if spooler == "theirs" else user, f"""
        executable = job.sh
        transfer_input_files = deep/er/in, {user.dir}/loose/
        preserve_relative_paths = true
        output = outs/out
        error = err
        queue""", "-spool")
    user.reaches(cluster, COMPLETED)
    visitor.out(f"condor_transfer_data {cluster}")
    assert (user.read("outs/out"), user.read("err")) == ("text\n", "more\n")
    assert user.life(cluster)[-1] == Ev.TERMINATED


@pytest.fixture(scope="module")
def hosts(site):
    """A whole pool on one host, and another host that has only a token of it."""
    caches = [find() for find in (*TOOLS.values(), lambda: conda("bindings"))]
    assert not any(str(cache).startswith(("/root", "/home")) for cache in caches)
    with Network(["manager", "laptop"]) as network:
        manager, laptop = (network.add(name, {"ana": 47101}) for name in network.names)
        manager.out("""
            printf 'DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD\\n%s\\n' \\
                'SCHEDD_NAME = queue@manager' > /etc/condor/config.d/10.conf
            systemctl enable --now condor""")
        eventually(lambda: manager.out("condor_status -schedd -af Name", "ana"))
        laptop.out("printf 'COLLECTOR_HOST = manager\\nSCHEDD_HOST = queue@manager\\n'"
                   " > /etc/condor/condor_config")
        yield manager, laptop


def give_token(hosts):
    manager, laptop = hosts
    token = manager.out("condor_token_fetch", "ana").strip()
    laptop.out(f"umask 077; mkdir -p .condor/tokens.d; echo {token} > .condor/tokens.d/pool", "ana")


def test_tools_on_another_host(hosts, tools):
    manager, laptop = hosts

    def run(script):
        return laptop.out(f"PATH={tools[1]}:/usr/bin:/bin\n{script}", "ana")

    run("rm -rf .condor out")
    assert "AUTHENTICATE" in run("! condor_status 2>&1")
    give_token(hosts)
    assert run("condor_status -af Machine").split()[0] == "manager"
    held = run("condor_submit -terse executable=/bin/true hold=true initialdir=/tmp -queue 1")
    held = held.split()[0]
    assert run(f"condor_q {held} -af Owner JobStatus") == "ana 5\n"
    assert "marked for removal" in run(f"condor_rm {held}")
    eventually(lambda: run(f"condor_history {held} -af JobStatus") == "3\n")
    job = run("""echo from the laptop > in
                 condor_submit -terse -spool executable=/bin/cat input=in output=out -queue 1""")
    job = job.split()[0]
    eventually(lambda: run(f"condor_q {job} -af JobStatus") == "4\n")
    assert run(f"condor_transfer_data {job} >&2; cat out; condor_rm {job} >&2") == (
        "from the laptop\n")
    manager.out("condor_token_revoke -identity ana@manager")
    eventually(lambda: "has been revoked" in run("condor_status 2>&1 || true"))


def test_root_acts_on_anyones_jobs(hosts, tools):
    manager = hosts[0]
    job = manager.out("condor_submit -terse executable=/bin/true hold=true -queue 1", "ana")
    job = job.split()[0]
    assert "marked for removal" in manager.out(f"""
        export _CONDOR_LOCAL_DIR=/var/lib/condor _CONDOR_COLLECTOR_HOST=manager
        {tools[1]}/condor_qedit {job} JobPrio 1
        {tools[1]}/condor_rm {job}""")


def test_bindings_on_another_host(hosts):
    give_token(hosts)
    script = PRELUDE + textwrap.dedent("""
        schedd = Schedd(Collector("manager").locate(DaemonType.Schedd, "queue@manager"))
        result = schedd.submit(Submit({"executable": "/bin/hostname", "output": "where"}),
                               spool=True)
        schedd.spool(result)
        mine = f"ClusterId == {result.cluster()}"
        eventually(lambda: schedd.query(f"{mine} && JobStatus == 4"))
        schedd.retrieve(mine)
        print(open("where").read(), end="")
    """)
    assert hosts[1].out(f"{conda('bindings')}/python - <<'END'\n{script}\nEND", "ana") == (
        "manager\n")


def run_workflow(user, script):
    user.write("flow.py", script)
    folder = conda("workflows")
    return user.out(f"{folder}/python flow.py", env={"PATH": f"{user.env['PATH']}:{folder}"})


def test_dask_jobqueue(user):
    said = run_workflow(user, """
        import os
        from dask_jobqueue import HTCondorCluster
        from distributed import Client

        with HTCondorCluster(cores=1, memory="500MB", disk="10MB", nanny=False,
                             worker_extra_args=["--host 127.0.0.1",
                                                "--dashboard-address 127.0.0.1:0"],
                             scheduler_options={"host": "127.0.0.1", "dashboard": False,
                                                "dashboard_address": "127.0.0.1:0"}) as cluster:
            cluster.scale(2)
            with Client(cluster) as client:
                client.wait_for_workers(2, timeout=60)
                print(client.submit(sum, client.map(lambda n: n * n, range(100))).result(),
                      len(set(client.run(lambda: os.environ["_CONDOR_SLOT"]).values())))
    """)
    assert said.split() == ["328350", "2"]
    eventually(lambda: not user.statuses())


def test_parsl(user):
    said = run_workflow(user, """
        import os
        import parsl
        from parsl.executors import HighThroughputExecutor
        from parsl.providers import CondorProvider

        @parsl.python_app
        def double(n):
            return 2 * n

        @parsl.python_app
        def slot():
            import os
            return os.environ["_CONDOR_SLOT"]

        provider = CondorProvider(init_blocks=1, max_blocks=1,
                                  environment={"PATH": os.environ["PATH"]})
        executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1,
                                          provider=provider)
        with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
            print(double(double(double(5))).result(), slot().result())
    """)
    assert re.fullmatch(r"40 slot1_\d+\n", said)
    eventually(lambda: not user.statuses())


def test_pycondor(user):
    user.script("square.sh", "echo $(($1 * $1)) > square.$1")
    user.script("add.sh", "echo $(($(cat square.3) + $(cat square.4))) > sum")
    run_workflow(user, """
        from pycondor import Dagman, Job

        Job("alone", "square.sh", arguments="7", submit="files", log="files").build_submit()
        dag = Dagman("sums", submit="files")
        squares = Job("square", "square.sh", arguments=["3", "4"], submit="files", dag=dag)
        Job("add", "add.sh", submit="files", dag=dag).add_parent(squares)
        dag.build_submit()
    """)
    eventually(lambda: user.lines("sum") == ["25"] and user.lines("square.7") == ["49"])
    eventually(lambda: not user.statuses())
