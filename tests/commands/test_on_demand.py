"""The commands that scripts run in loops load a system library only when they call it."""

import re

import pytest

LIBRARIES = {"libexpat", "libjansson", "libm", "libpcre2-8"}


def loaded_by(shell, command):
    """Its output, and those of the libraries that the command itself had loaded."""
    result = shell.run(command, env={"LD_DEBUG": "files"})
    found = re.findall(r"file=(\S+)\.so\S* \[0\];  (needed|dynamically loaded) by (\S+)",
                       result.stderr)
    return result.stdout, {name for name, how, by in found
                           if how != "needed" or "/lib" not in by} & LIBRARIES


def test_a_plain_submit_loads_none(shell):
    shell.write("job.sub", "executable = /bin/true\nrequest_memory = 1.5 GB\nqueue\n")
    output, loaded = loaded_by(shell, "condor_submit -dry-run - job.sub")
    assert "RequestMemory=1536" in output
    assert loaded == set()


@pytest.mark.parametrize("ads, expression, library", [
    ("ClusterId = 7\n", "ClusterId", None),
    ("ClusterId = 7\n", "int(pow(49.0,0.5))", "libm"),
    ("ClusterId = 7\n", "'regexps(\"a(.)\",\"a7\",\"\\1\")'", "libpcre2-8"),
    ('[{"ClusterId": 7}]', "ClusterId", "libjansson"),
    ('<classads><c><a n="ClusterId"><i>7</i></a></c></classads>', "ClusterId", "libexpat"),
])
def test_a_query_loads_only_what_it_calls(shell, ads, expression, library):
    shell.write("ads", ads)
    output, loaded = loaded_by(shell, f"condor_q -jobads ads -af {expression}")
    assert output == "7\n"
    assert loaded <= {library}
