"""GPUs and custom resources, from their discovery to a job's environment, on a stand-in NVML."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.pool import Pool
from tests.support.user import IDLE, RUNNING, SLEEPER, Ev
from tests.support.waiting import eventually

T4, A100 = "GPU-11111111", "GPU-22222222"
SMALL_MIG = "MIG-44444444-aaaa-5000-8000-000000000004"
LARGE_MIG = "MIG-55555555-aaaa-5000-8000-000000000005"
STAND_IN = Path(__file__).parents[1] / "support" / "nvml_stand_in.c"

# Saves its environment and its slot's ad, and waits.
WITNESS = """
    cp "$_CONDOR_MACHINE_AD" slot.$1; env > env.tmp.$1; mv env.tmp.$1 env.$1
    until [ -e go ]; do sleep 0.05; done
"""


class GpuPool(Pool):
    def environment(self, account, home):
        stand_in = {"LD_LIBRARY_PATH": str(self.root), "NVML_USE": str(self.root / "use")}
        return super().environment(account, home) | stand_in


@pytest.fixture(scope="module")
def pool():
    made = GpuPool("""
        ASSIGN_CPU_AFFINITY = true
        MACHINE_RESOURCE_Tapes = 1 + 2
        MACHINE_RESOURCE_Cards = cardA, cardB
        ENVIRONMENT_FOR_AssignedCards = CARDS=/card/no./
    """)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", made.root / "libnvidia-ml.so.1", STAND_IN],
                   check=True)
    with made:
        yield made


def settings_in(text):
    return dict(re.findall(r"^(\w+) ?= ?(.*)$", text, re.MULTILINE))


def witness(user, *lines):
    """Starts a job. Returns it, its environment and its slot's ad."""
    user.script("witness.sh", WITNESS)
    job = user.submit("executable = witness.sh", "arguments = $(Cluster)", *lines, "queue")
    eventually(lambda: user.exists(f"env.{job}"))
    return job, settings_in(user.read(f"env.{job}")), settings_in(user.read(f"slot.{job}"))


def free(user, names):
    return user.out(f"condor_status -constraint PartitionableSlot -af {names}").split()


def test_discovery_lists_boards_and_mig_instances(user):
    done = user.run("condor_gpu_discovery -properties -dynamic")
    found = settings_in(done.stdout)
    assert found["DetectedGPUs"] == f'"{T4}, {A100}, {SMALL_MIG}, {LARGE_MIG}"'
    assert found["Common"] == ('[ DriverVersion=12.4; ECCEnabled=false; MaxSupportedVersion=12040; '
                               'NvidiaDriver="550.54.15"; ]')
    assert found["GPU_22222222"] == (
        f'[ id="{A100}"; Capability=8.0; DeviceFiles="/dev/nvidia1"; DeviceName="NVIDIA A100"; '
        'DevicePciBusId="0000:41:00.0"; DeviceUuid="22222222-aaaa-4000-8000-000000000002"; '
        'DieTempC=41; GlobalMemoryMb=40960; LocalCpus="0,8-11"; ]')
    assert "Capability=8.0" in found[SMALL_MIG.replace("-", "_")]
    assert "GPU 3 is left out: GPU is lost" in done.stderr


@pytest.mark.parametrize("options, expected", [
    ("-device 0 -device 1 -by-index -repeat", {"DetectedGPUs": '"CUDA0, CUDA1, CUDA0, CUDA1"'}),
    ("-device 0 -device 1 -by-index -repeat 2 -packed -config",
     {"DetectedGPUs": "CUDA0, CUDA0, CUDA1, CUDA1", "NUM_DETECTED_GPUs": "4"}),
    ("-device 0 -divide 3 -properties -not-nested -tag Cards",
     {"DetectedCards": f'"{T4}, {T4}, {T4}"', "CUDAGlobalMemoryMb": "5120",
      "CUDADeviceMemoryMb": "15360"}),
    ("-device 0 -uuid", {"DetectedGPUs": f'"{T4}-aaaa-4000-8000-000000000001"'}),
    ("-simulate:3,2 -properties -not-nested", {"CUDADeviceName": '"TITAN RTX"'}),
])
def test_discovery_options(user, options, expected):
    assert expected.items() <= settings_in(user.out(f"condor_gpu_discovery {options}")).items()


def test_discovery_without_a_driver_and_with_a_broken_one(user):
    assert user.out("condor_gpu_discovery -extra", env={"NVML_STATUS": "9"}) == "DetectedGPUs=0\n"
    assert "version mismatch" in user.refusal("condor_gpu_discovery", env={"NVML_STATUS": "18"})
    assert "from 1 to 128" in user.refusal("condor_gpu_discovery -repeat 0")
    assert "cannot simulate" in user.refusal("condor_gpu_discovery -simulate:9,1")


def test_job_gets_gpus_that_fit_and_is_kept_from_the_others(user):
    job, env, slot = witness(user, "request_gpus = 1", "gpus_minimum_capability = 8.0",
                             "gpus_minimum_memory = 32GB", "gpus_minimum_runtime = 12.2")
    assert env["CUDA_VISIBLE_DEVICES"] == env["_CONDOR_AssignedGPUs"] == A100
    assert env["NVIDIA_VISIBLE_DEVICES"] == f"{A100}-aaaa-4000-8000-000000000002"
    assert slot["DeniedDevices"] == '"/dev/nvidia0,/dev/nvidia2"'
    assert slot["GPUs_Capability"] == slot["CUDACapability"] == "8.0"
    assert user.rows(f"condor_q {job} -af AssignedGPUs GPUsProvisioned") == [[A100, "1"]]

    twin = user.submit(SLEEPER, "request_gpus = 1", "gpus_minimum_memory = 32GB", "queue")
    _, env, _ = witness(user, "request_gpus = 2", 'require_gpus = regexp("MIG", DeviceName)')
    assert env["CUDA_VISIBLE_DEVICES"] == f"{SMALL_MIG},{LARGE_MIG}"
    eventually(lambda: free(user, "GPUs TotalSlotGPUs") == ["1", "4"])
    assert user.statuses(twin) == [IDLE]
    user.out(f"condor_rm {job}")
    assert user.reaches(twin, RUNNING)["AssignedGPUs"] == A100
    eventually(lambda: "NVIDIA A100" in user.out("condor_status -gpus"))


def test_job_without_a_gpu_sees_none_and_does_not_inherit_a_claim_with_one(user):
    user.script("job.sh", "echo $1 $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES >> seen")
    job = user.submit("executable = job.sh", "arguments = $(n)", "request_gpus = $(n)",
                      "request_cpus = 16", "queue n in 4, 0")
    assert "AssignedGPUs" not in user.all_finish(job, 2)[1]
    assert "0 10000 none" in user.lines("seen")
    user.write("job.sub", SLEEPER + "request_gpus = 5\nqueue\n")
    assert "has 4 GPUs" in user.run("condor_submit job.sub").stderr


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs cores 0 and 1")
def test_job_is_placed_near_its_gpu_and_its_use_is_measured(user, pool):
    (pool.root / "use").write_text("50 3000")
    eventually(lambda: not user.slots("DynamicSlot"))
    job, _, slot = witness(user, "request_gpus = 1", "gpus_maximum_capability = 7.5")
    assert slot["AssignedCpus"] == '"1"'
    eventually(lambda: user.rows(f"condor_q {job} -af GPUsAverageUsage GPUsMemoryUsage")
               == [["0.5", "3000"]])
    user.write("go")
    assert user.finishes(job)["AssignedCpus"] == "1"
    end = user.logs(job, Ev.TERMINATED).text
    assert re.search(rf'Gpus \(Average\) +: +0\.50 +1 +1 "{T4}"', end), end


def test_offline_gpus_are_given_to_no_job(user, pool):
    pool.admin.write("config.d/90-changed.conf",
                     f"OFFLINE_MACHINE_RESOURCE_GPUs = {T4}, {SMALL_MIG}, {LARGE_MIG}")
    pool.admin.out("condor_reconfig")
    eventually(lambda: free(user, "GPUs AssignedGPUs CUDACapability") == ["1", A100, "8.0"])
    job = user.submit(SLEEPER, "request_gpus = 1", "queue 2")
    eventually(lambda: user.statuses(job) == [RUNNING, IDLE])
    pool.admin.write("config.d/90-changed.conf", "")
    pool.admin.out("condor_reconfig")
    eventually(lambda: user.statuses(job) == [RUNNING, RUNNING])
    assert not user.slots("OfflineGPUs isnt undefined")


def test_custom_resources_are_counted_or_handed_out_by_name(user):
    tapes = user.submit(SLEEPER, "request_tapes = 1.5", "queue 2")
    cards = [witness(user, "request_cards = 1")[1] for _ in range(2)]
    assert [(env["_CONDOR_AssignedCards"], env["CARDS"]) for env in cards] == [
        ("cardA", "no.A"), ("cardB", "no.B")]
    eventually(lambda: free(user, "Tapes Cards") == ["1", "0"])
    assert user.statuses(tapes) == [RUNNING, IDLE]
    user.empty_the_queue()
    eventually(lambda: free(user, "Tapes Cards") == ["3", "2"])


def test_submit_warns_of_a_custom_resource_that_the_pool_lacks(user):
    def warning(line):
        user.write("job.sub", f"executable = /bin/true\nhold = true\n{line}\nqueue\n")
        return user.run("condor_submit job.sub").stderr

    eventually(lambda: "no machine in the pool has a resource named licences"
               in warning("request_licences = 2"))
    assert "the largest machine in the pool has 3 tapes" in warning("request_tapes = 4")
    assert warning("request_tapes = 3") == ""
