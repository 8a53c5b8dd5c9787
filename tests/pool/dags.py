"""What the tests of workflows share."""

SLEEPER = "executable = /bin/sleep\narguments = 600\nqueue\n"


def prepare(user):
    """step.sub writes its node's name in `trace`, waits while there is a file stall-NAME, and exits
    with 7 if there is a file fail-NAME. note.sh writes its arguments in `trace`."""
    user.script("step.sh", """
        echo $1 >> trace
        while [ -e "stall-$1" ]; do sleep 0.02; done
        [ ! -e "fail-$1" ] || exit 7
    """)
    user.write("step.sub", "executable = step.sh\narguments = $(JOB)\nerror = $(JOB).err\nqueue\n")
    user.write("sleep.sub", SLEEPER)
    user.script("note.sh", 'echo "$@" >> trace')


def steps(*names):
    return "".join(f"JOB {name} step.sub\n" for name in names)


def submit_dag(user, text, options=""):
    user.write("my.dag", text)
    return user.submitted(f"condor_submit_dag {options} my.dag")


def run_dag(user, text, options=""):
    """Returns the finished DAGMan job's ad."""
    ad = user.finishes(submit_dag(user, text, options))
    assert user.read("my.dag.lib.err") == ""
    return ad


def nodes(user, dag):
    return user.history(f"-constraint 'DAGManJobId == {dag}'")


def node(name):
    """Arguments that select a node's jobs."""
    return f"""-constraint 'DAGNodeName == "{name}"'"""


def queued(user, dag):
    return sorted(user.out(f"condor_q -constraint 'DAGManJobId == {dag}' -af DAGNodeName").split())


def story(user, name="my.dag"):
    """The lines of .dagman.out, without their times."""
    return [line[18:] for line in user.lines(f"{name}.dagman.out")]


def dagmen(pool):
    return [process for process in pool.processes() if "\0-Lockfile\0" in process.read("cmdline")]
