"""condor_rm and condor_advertise find mistakes before they look for a daemon."""

import pytest


@pytest.mark.parametrize("arguments, cause", [
    ("", "name a job"),
    ("-forcex", "name a job"),
    ("''", "is not a job"),
    ("'1.0 2.0'", "its own word"),
    ("-all 1.0", "-all cannot be given"),
    ("1.0 -constraint 'a b'", '"a b"'),
    ("-constraint ''", "constraint"),
])
def test_condor_rm(shell, arguments, cause):
    assert cause in shell.refusal(f"condor_rm {arguments}")


@pytest.mark.parametrize("arguments, text, cause", [
    ("", "", "name an update command"),
    ("UPDATE_HAD_AD", "", "UPDATE_HAD_AD"),
    ("UPDATE_STARTD_AD", "", "standard input holds no ad"),
    ("UPDATE_STARTD_AD nowhere", "", "nowhere"),
    ("UPDATE_STARTD_AD", 'Name = "a"\n\nName = "b"\n', "-multiple"),
    ("-multiple UPDATE_STARTD_AD", 'Name = "a"\n\nCpus = 1\n', "ad 2 needs a string as its Name"),
    ("-multiple UPDATE_STARTD_AD", 'Name = "a"\n\nCpus = (\n', "nothing was sent"),
    ("UPDATE_AD_GENERIC", 'Name = "a"\n', "MyType"),
    ("INVALIDATE_STARTD_ADS", "Cpus = 1\n", "Name, or Requirements"),
])
def test_condor_advertise(shell, arguments, text, cause):
    assert cause in shell.refusal(f"condor_advertise {arguments}", stdin=text)
