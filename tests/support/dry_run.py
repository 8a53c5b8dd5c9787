"""What condor_submit -dry-run makes of a description."""

from typing import NamedTuple

from tests.conformance.runner import read_jobs
from tests.support.shell import Shell

PROGRAM = "executable = /bin/true\n"


class DryRun(NamedTuple):
    jobs: list[dict[str, str]]  # each attribute's text, by its name in lower case
    warnings: str

    def column(self, attribute: str) -> list[str]:
        return [job.get(attribute.lower(), "undefined") for job in self.jobs]

    def each_has(self, **attributes: str) -> bool:
        __tracebackhide__ = True
        assert self.jobs
        for job in self.jobs:
            assert {name: job.get(name.lower(), "undefined") for name in attributes} == attributes
        return True


def dry_run(shell: Shell, description: str | bytes, options: str = "",
            env: dict[str, str] | None = None) -> DryRun:
    shell.write("job.sub", description)
    done = shell.run(f"condor_submit -dry-run - job.sub {options}", env=env)
    assert done.returncode == 0, done.stderr
    return DryRun(read_jobs(done.stdout), done.stderr)


def quiet_run(shell: Shell, description: str | bytes, options: str = "",
              env: dict[str, str] | None = None) -> DryRun:
    """A dry run that must give no warning."""
    run = dry_run(shell, description, options, env)
    assert run.warnings == ""
    return run


def refusal(shell: Shell, description: str | bytes, options: str = "") -> str:
    """The error for a description that must be refused, leaving no output and no file."""
    shell.write("job.sub", description)
    done = shell.run(f"condor_submit -dry-run refused.ads job.sub {options}")
    assert (done.returncode, done.stdout, shell.exists("refused.ads")) == (1, "", False)
    return done.stderr.splitlines()[-1]


def configure(shell: Shell, text: str) -> None:
    """Adds lines to the configuration."""
    path = shell.env["CONDOR_CONFIG"]
    shell.write(path, f"{shell.read(path)}\n{text}\n")
