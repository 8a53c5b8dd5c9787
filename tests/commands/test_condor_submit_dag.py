"""What condor_submit_dag says of a DAG before anything is queued."""

import pytest


@pytest.mark.parametrize("lines, cause", [
    ("PARENT first CHILD secnod", "there is no node secnod; did you mean second?"),
    ("JOB first other.sub", "first is declared already, in my.dag, line 1"),
    ("PARENT first second CHILD first", "this closes a cycle of 1 node: first -> first"),
])
def test_mistake_is_refused_with_its_line_and_leaves_no_file(shell, lines, cause):
    shell.write("my.dag", f"JOB first a.sub\nJOB second b.sub\n{lines}\n")
    assert f"my.dag, line 3: {cause}" in shell.refusal("condor_submit_dag my.dag")
    assert shell.out("ls") == "my.dag\n"


def test_doubts_about_nodes_are_warnings_but_spare_variables_are_not(shell):
    shell.write("a.sub", "executable = /bin/true\nargumnets = 1\nqueue\n")
    shell.write("my.dag", 'JOB A a.sub\nVARS A spare="1"\nJOB B later.sub\nSCRIPT PRE B no.sh\n')
    done = shell.run("condor_submit_dag -no_submit my.dag")
    typo, absent, script = done.stderr.splitlines()
    assert "my.dag, line 1: node A: a.sub, line 2: argumnets is not a submit command" in typo
    assert "my.dag, line 3: node B: cannot open later.sub" in absent
    assert "node B: cannot run the script no.sh" in script
    assert done.returncode == 0 and shell.exists("my.dag.condor.sub")


def test_submit_that_fails_can_be_repeated(shell):
    shell.write("my.dag", "JOB A none NOOP\n")
    for _ in range(2):
        said = shell.refusal("condor_submit_dag my.dag")
        assert "cannot reach the schedd" in said and "failed to submit the DAG" in said
