"""The limits that a command meets with no daemon."""

from tests.limits.table import Trials, capped, lines, objects
from tests.support.web import WebServer
from tests.support.wire import make_token

TRIALS = Trials()
trial = TRIALS.of
MIB = 1 << 20


# ClassAds

def reading(shell, text, form="long"):
    shell.write("ad", text if isinstance(text, bytes) else text.encode())
    return objects(shell, f"condor_status -ads:{form} ad -af Name")


def evaluating(shell, text):
    shell.write("ad", text)
    said = shell.out(capped("condor_status -ads ad -af A0"))
    return "error" if said == "error\n" else ""


@trial("terms of an expression: operands, and groups of them")
def _(shell, count):
    return reading(shell, "A = " + "1+" * (count - 2) + "1")


@trial("nesting of brackets, calls and unary operators", slack=0.004)
def _(shell, depth):
    said = [reading(shell, f'A = {"(" * depth}1{")" * depth}'),
            reading(shell, '{"A":' + "[" * depth + "]" * depth + "}", "json"),
            reading(shell, f'<c><a n="A">{"<l>" * depth}{"</l>" * depth}</a></c>', "xml")]
    return min(said, key=len) if depth > 500 else "".join(said)


@trial("nested ads in an expression, counted again at each level", "64 MiB", 0.02, costly=True)
def _(shell, size):
    return reading(shell, f'A = {"[a=" * 100}"{"x" * (size // 100)}"{"]" * 100}')


@trial("attributes of an ad", costly=True)
def _(shell, count):
    return reading(shell, lines("A{0} = 1", count))


@trial("an ad in a file", "longer than 64 MiB", 0.02, costly=True)
def _(shell, size):
    return reading(shell, "A = 1\n" + ("#" * 1023 + "\n") * (size // 1024) + "B = 1\n")


@trial("depth of an evaluation, through operators and attributes", "error", 0.001)
def _(shell, depth):
    return evaluating(shell, lines("A{0} = A{1}", depth) + f"A{depth} = 7".encode())


@trial("steps of an evaluation", "error", slack=0.02)
def _(shell, steps):
    return evaluating(shell, f"A0 = {'B+' * (steps // 10000)}0\nB = {'1+' * 9998}0".encode())


@trial("memory for an evaluation's results", "error", slack=0.5)
def _(shell, size):
    """Each piece of a split takes little text, and a whole value of 16 bytes."""
    return evaluating(shell, f'A0 = {"size(split(B))+" * (size // 3200000)}0\n'
                             f'B = "{"x " * 100000}"'.encode())


@trial("a pattern", "error", slack=0.1)
def _(shell, size):
    return evaluating(shell, f'A0 = regexp("{"node123|" * (size // 8)}b", "b")'.encode())


@trial("a computed list, as printed", "error", slack=0.02)
def _(shell, size):
    return evaluating(shell, f'A0 = evalInEachContext(B, {{{"[]," * 99}[]}})\n'
                             f'B = "{"x" * (size // 100)}"'.encode())


# Configuration and submit files

def configuring(shell, text, asked="LOG", **caps):
    config = shell.env["CONDOR_CONFIG"]
    shell.write(config, b"LOCAL_DIR = /nonexistent\n" +
                (text if isinstance(text, bytes) else text.encode()))
    return objects(shell, f"condor_config_val {asked}", **caps)


@trial("a line")
def _(shell, size):
    return configuring(shell, "#" * size)


@trial("a value, as written or expanded")
def _(shell, size):
    return configuring(shell, f"B = {'x' * 4096}\nA = {'$(B)' * (size // 4096)}"
                              f"{'x' * (size % 4096)}", "A")


@trial("the output of `include command`", slack=0.001)
def _(shell, size):
    shell.write("text", (b"#" * 1023 + b"\n") * (size // 1024))
    return configuring(shell, f"include command : cat {shell.dir}/text")


@trial("a macro's name")
def _(shell, size):
    return configuring(shell, "A" * size + " = 1")


@trial("all definitions together", slack=0.02, costly=True)
def _(shell, size):
    return configuring(shell, lines("A{0} = " + "x" * MIB, size // MIB))


@trial("text read in one expansion", slack=0.1, costly=True)
def _(shell, size):
    return configuring(shell, f"B = $(LOG:{'x' * MIB})\nA = {'$(B)' * (size // MIB // 2)}", "A")


@trial("lines in a file", slack=1e-7, costly=True)
def _(shell, count):
    return configuring(shell, b"\n" * count, seconds=30)


@trial("references within references")
def _(shell, depth):
    return configuring(shell, lines("A{0} = $(A{1})", depth - 1) + f"A{depth - 1} = 7".encode(),
                       "A0")


@trial("`if` within `if`")
def _(shell, depth):
    return configuring(shell, "if true\n" * depth + "endif\n" * depth)


@trial("files and templates open within each other")
def _(shell, depth):
    for n in range(2, depth + 1):
        shell.write(f"part{n}", f"include : {shell.dir}/part{n + 1}" if n < depth else "")
    return configuring(shell, f"include : {shell.dir}/part2")


@trial("`include` and `use` in all", costly=True)
def _(shell, count):
    return configuring(shell, "include : /dev/null\n" * count)


@trial("changes of `LOCAL_CONFIG_FILE` by its own files", slack=0.01)
def _(shell, count):
    for n in range(count + 1):
        shell.write(f"part{n}", f"LOCAL_CONFIG_FILE = {shell.dir}/part{n + 1}" if n < count else "")
    return configuring(shell, f"LOCAL_CONFIG_FILE = {shell.dir}/part0")


def mapping(shell, rules):
    return configuring(shell, "SCHEDD_CLASSAD_USER_MAP_NAMES = m\n"
                              f"CLASSAD_USER_MAPFILE_m = {shell.write('map', rules)}", "-check")


@trial("rules of a user map", costly=True)
def _(shell, count):
    return mapping(shell, lines("* user{0} group", count))


@trial("rules of a user map that have patterns")
def _(shell, count):
    return mapping(shell, lines("* /user{0}/ group", count))


def submitting(shell, text):
    return objects(shell, "condor_submit -dry-run /dev/null", f"executable = /bin/true\n{text}")


@trial("variables in a queue statement")
def _(shell, count):
    return submitting(shell, f"queue {','.join(f'v{n}' for n in range(count))} from (\na\n)")


# Logs and queries

@trial("an event that is read from a log", "longer", slack=0.01)
def _(shell, size):
    event = "{:03} (1.0.0) 2026-01-01 00:00:00 Job.\n{}...\n".format
    shell.write("log", event(0, ("\t" + "x" * 98 + "\n") * (size // 100)) + event(9, ""))
    return shell.run(capped("condor_wait log")).stderr


@trial("a print-format file")
def _(shell, size):
    shell.write("format", "SELECT\nName\n".ljust(size, "#"))
    return objects(shell, "condor_status -ads /dev/null -print-format format")


@trial("a column's width, or a precision")
def _(shell, width):
    return objects(shell, f"condor_status -ads /dev/null -format %{width}d Cpus")


@trial("a history that comes through a pipe", slack=0.001, costly=True)
def _(shell, size):
    line = "#" * 1023
    return objects(shell, ["sh", "-c", f"yes '{line}' | head -c {size} | "
                                       "condor_history -file /dev/stdin -af Owner"], gib=4)


# DAGs

def dag(shell, text, options="", **caps):
    shell.write("a.sub", "executable = /bin/true\nqueue")
    shell.write("x.dag", text if isinstance(text, bytes) else text.encode())
    return objects(shell, f"condor_submit_dag -force -no_submit {options} x.dag", **caps)


@trial("nodes, with those of splices", slack=0.001, costly=True)
def _(shell, count):
    shell.write("part.dag", lines("JOB {0} a.sub", 10000))
    return dag(shell, lines("SPLICE {0} part.dag", count // 10000), gib=12, seconds=90)


@trial("parents and children, summed over the dependencies", slack=0.001, costly=True)
def _(shell, count):
    dependency = f"PARENT{' a' * 50000} CHILD{' b' * 50000}\n"
    shell.write("part.dag", "JOB a a.sub\nJOB b a.sub\n" + dependency)
    return dag(shell, lines("SPLICE {0} part.dag", count // 100000), gib=8, seconds=90)


@trial("a node's name, with those of its splices")
def _(shell, size):
    shell.write("part.dag", f"JOB {'x' * (size - 2)} a.sub")
    return dag(shell, "SPLICE s part.dag")


@trial("a description in a DAG file", "16", slack=0.01, costly=True)
def _(shell, size):
    padding = ("A = " + "x" * 1019 + "\n") * (size // 1024)
    return dag(shell, f"JOB a {{\nexecutable = /bin/true\n{padding}}}\n")


@trial("a DAG command with its continued lines", "256 MiB", slack=0.02, costly=True)
def _(shell, size):
    padding = ("a" + " " * MIB + "\\\n") * (size // MIB)
    return dag(shell, f"JOB a a.sub\nJOB b a.sub\nPARENT \\\n{padding}CHILD b", gib=2)


@trial("included and spliced files", slack=1e-6, costly=True)
def _(shell, count):
    return dag(shell, "JOB a a.sub\n" + "INCLUDE /dev/null\n" * count, seconds=60)


@trial("DAG files open within each other")
def _(shell, depth):
    for n in range(2, depth + 1):
        shell.write(f"{n}.dag", f"INCLUDE {n + 1}.dag" if n < depth else "JOB a a.sub")
    return dag(shell, "INCLUDE 2.dag")


@trial("sub-DAGs within each other, for `-do_recurse`", slack=0.01, costly=True)
def _(shell, depth):
    for n in range(1, depth + 1):
        shell.write(f"{n}.dag", f"SUBDAG EXTERNAL s {n + 1}.dag" if n < depth else "JOB a a.sub")
    return dag(shell, "SUBDAG EXTERNAL s 1.dag", "-do_recurse")


# Machines

@trial("the number of a slot type")
def _(shell, number):
    configuring(shell, f"SLOT_TYPE_{number} = 1/2\nNUM_SLOTS_TYPE_{number} = 1")
    done = shell.run(capped("condor_config_val -check"))
    return "".join(line for line in (done.stdout + done.stderr).splitlines() if "SLOT" in line)


# Tokens

def listing(shell, text):
    shell.write("tokens/mine", text, 0o600)
    done = shell.run(capped("condor_token_list"),
                     env={"_CONDOR_SEC_TOKEN_DIRECTORY": str(shell.dir / "tokens")})
    return "" if "ana" in done.stdout else "passed over"


@trial("a token", "passed over", slack=0.02)
def _(shell, size):
    return listing(shell, make_token(b"key", sub="ana", x="x" * (size * 3 // 4 - 80)))


@trial("a file of tokens", "passed over")
def _(shell, size):
    return listing(shell, (make_token(b"key", sub="ana") + "\n").ljust(size, "#"))


@trial("a signing key's file")
def _(shell, size):
    key = shell.write("key", "k" * size, 0o600)
    return objects(shell, ["env", f"_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE={key}",
                           "condor_token_create", "-identity", "ana@example.org"])


@TRIALS.each()
def test_limit(shell, trial):
    trial.run(shell)


# Standard jobs

def serving(shell, paths):
    shell.write("job.sub", "universe = standard\nexecutable = /bin/true\n"
                           f"remote_paths = {','.join(paths)}\nqueue\n")
    return objects(shell, "condor_submit -dry-run /dev/null job.sub")


@trial("separate paths that a job is served")
def _(shell, count):
    return serving(shell, [f"/data/{n}" for n in range(count - 1)])


@trial("the names of those paths together", slack=0.002)
def _(shell, size):
    return serving(shell, [f"/{n}" + "x" * ((size - len(str(shell.dir))) // 4 - 3) for n in "abcd"])


@trial("paths in one list")
def _(shell, count):
    return serving(shell, [f"file{n}" for n in range(count)])


# Others

@trial("a result of `formatTime`", "error")
def _(shell, size):
    return evaluating(shell, f'A0 = formatTime(0, "%Y{"x" * (size - 4)}")')


@trial("redirects of a URL", "redirects")
def _(shell, count):
    web = WebServer()
    web.files["/file"], web.mishaps = b"there", ["/file"] * count
    try:
        return objects(shell, f"curl_plugin {web.url}/file fetched")
    finally:
        web.shutdown()
        web.server_close()
