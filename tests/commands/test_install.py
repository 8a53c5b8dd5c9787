"""What `make install` lays out. tests/slow has the checks that run pools from it."""

import os
import subprocess

import pytest

from tests.support.programs import BUILT, CHECKOUT, discard, scratch_folder

REAL = ("condor_config_val", "condor_wait")


@pytest.fixture(scope="module")
def build():
    """A build in which all but two programs, and every man page, are empty files."""
    folder = scratch_folder("build")
    (folder / "bin").mkdir()
    (folder / "man").mkdir()
    for program in BUILT.iterdir():
        (folder / "bin" / program.name).write_bytes(
            program.read_bytes() if program.name in REAL else b"")
    for page in (CHECKOUT / "docs/man").glob("*.scd"):
        (folder / "man" / page.stem).touch()
    yield folder
    discard(folder)


@pytest.fixture(scope="module")
def prefix(build):
    assert install(build, PREFIX=build / "opt", PORT=9620).returncode == 0
    return build / "opt"


def install(build, **variables):
    env = {"PATH": os.environ["PATH"], "PORT": "9618"} | {k: str(v) for k, v in variables.items()}
    return subprocess.run([CHECKOUT / "packaging/install.sh", build], env=env, text=True,
                          capture_output=True)


def test_every_command_has_a_page_and_completion(prefix):
    commands = {path.name for path in prefix.glob("*bin/*")}
    assert {"condor_q", "condor_master", "condor_dagman", "classad_eval"} <= commands
    assert not commands & {"condor_starter", "curl_plugin"}
    assert commands <= {page.stem for page in prefix.glob("share/man/man[18]/*")}
    assert commands <= {path.name for path in prefix.glob("share/bash-completion/completions/*")}


def test_programs_read_the_configuration_of_their_own_prefix(prefix, shell):
    del shell.env["CONDOR_CONFIG"]
    assert shell.out(f"{prefix}/bin/condor_config_val SPOOL COLLECTOR_PORT").split() == [
        f"{prefix}/var/lib/condor/spool", "9620"]


def test_units_under_a_prefix_leave_htcondors_name_alone(prefix):
    assert [path.name for path in prefix.glob("lib/systemd/*/*")] == ["kuntur.service"] * 2
    unit = (prefix / "lib/systemd/system/kuntur.service").read_text()
    assert f"ExecStart={prefix}/sbin/condor_master" in unit and "@" not in unit


@pytest.mark.parametrize("typed, offered", [("-e", ["-event-id", "-echo"]), ("-nope", [])])
def test_options_are_completed(prefix, shell, typed, offered):
    script = (f". {prefix}/share/bash-completion/completions/condor_wait; complete -p condor_wait "
              f">&2 && _kuntur condor_wait {typed} && echo ${{COMPREPLY[@]}}")
    assert shell.out(["bash", "-c", script]).split() == offered


def test_staged_install_names_the_final_places_and_keeps_a_configuration(build, tmp_path):
    config = tmp_path / "etc/condor/condor_config"
    assert install(build, PREFIX="/usr", DESTDIR=tmp_path).returncode == 0
    assert "LOCAL_DIR = /var/lib/condor\n" in config.read_text()
    assert str(tmp_path) not in (tmp_path / "usr/lib/systemd/system/condor.service").read_text()
    config.write_text("MINE = 1\n")
    assert install(build, PREFIX="/usr", DESTDIR=tmp_path).returncode == 0
    assert config.read_text() == "MINE = 1\n"


@pytest.mark.parametrize("variables, cause", [
    ({"PREFIX": "/usr"}, "condor_q is not Kuntur's"),
    ({"PREFIX": "relative"}, "PREFIX"),
    ({"PREFIX": "/with space"}, "PREFIX"),
    ({"PREFIX": "/opt/k", "PORT": 70000}, "PORT"),
])
def test_refused_install_writes_nothing(build, tmp_path, variables, cause):
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/condor_q").touch()
    done = install(build, DESTDIR=tmp_path, **variables)
    assert done.returncode == 1 and cause in done.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["usr", "bin", "condor_q"]
