"""Submit descriptions as workflow tools write them, oddities and all."""

from tests.conformance.runner import read_jobs, split_words, value_of
from tests.support.dry_run import PROGRAM, DryRun, dry_run, quiet_run


def test_nextflow(shell):
    run = dry_run(shell, """
        universe = vanilla
        executable = /bin/true
        log = .command.log
        getenv = true
        request_cpus = 2
        machine_count = 1
        request_memory = 2 GB
        request_disk = 100 MB
        periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 3600
        queue
    """, env={"NXF_TASK": "7"})
    assert run.each_has(
        RequestMemory="2048", RequestDisk="102400", MaxHosts="1", Out='"/dev/null"',
        Iwd=f'"{shell.dir}"', ShouldTransferFiles='"IF_NEEDED"',
        PeriodicRemove="(RemoteWallClockTime - CumulativeSuspensionTime) > 3600")
    assert "NXF_TASK=7" in run.jobs[0]["environment"]
    [warning] = run.warnings.splitlines()
    assert "machine_count" in warning


def test_dask_jobqueue(shell):
    run = quiet_run(shell, """
        #!/usr/bin/env condor_submit

        LogDirectory = logs
        Output = $(LogDirectory)/worker-$F(MY.JobId).out
        Error = $(LogDirectory)/worker-$F(MY.JobId).err
        Log = $(LogDirectory)/worker-$(ClusterId).log
        Stream_Output = True
        Stream_Error = True
        MY.DaskWorkerName = "htcondor--$F(MY.JobId)--"
        RequestCpus = MY.DaskWorkerCores
        RequestMemory = floor(MY.DaskWorkerMemory / 1048576)
        MY.JobId = "$(ClusterId).$(ProcId)"
        MY.DaskWorkerCores = 4
        MY.DaskWorkerMemory = 2000000000
        batch_name = dask-worker
        Arguments = "-c 'export A=""x y""; python -m worker --name ''w 1'''"
        Executable = /bin/sh

        Queue
    """)
    assert run.each_has(
        Out='"logs/worker-1.0.out"', DaskWorkerName='"htcondor--1.0--"', StreamOut="true",
        RequestCpus="MY.DaskWorkerCores", RequestMemory="floor(MY.DaskWorkerMemory / 1048576)",
        JobBatchName='"dask-worker"', StreamErr="true")
    assert "(TARGET.Cpus >= RequestCpus)" in run.jobs[0]["requirements"]
    assert split_words(value_of(run.jobs[0]["arguments"])) == [
        "-c", "export A=\"x y\"; python -m worker --name 'w 1'"]


def test_parsl(shell):
    run = dry_run(shell, """
        Executable = /not/here/bash
        requirements =
        +projectname =
        machine_count = 1
        Transfer_Executable = false
        should_transfer_files = YES
        when_to_transfer_output = ON_EXIT_OR_EVICT
        leave_in_queue = TRUE
        RequestMemory = 512.0
        environment = "A='b c'"
        queue
    """)
    assert run.each_has(
        Cmd='"/not/here/bash"', TransferExecutable="false", LeaveJobInQueue="true",
        RequestMemory="512", WhenToTransferOutput='"ON_EXIT_OR_EVICT"', UserLog="undefined")
    assert run.jobs[0]["projectname"] == "undefined"
    assert run.jobs[0]["requirements"].startswith("(TARGET.Arch == ")
    assert split_words(value_of(run.jobs[0]["environment"])) == ["A=b c"]
    [warning] = run.warnings.splitlines()
    assert "machine_count" in warning


def test_pycondor(shell):
    run = quiet_run(shell, PROGRAM + "output = $(job_name).output\narguments = -n 1\n"
                    "job_name = first\nqueue\narguments = -n 2\njob_name = second\nqueue")
    assert run.column("Out") == ['"first.output"', '"second.output"']
    assert run.column("Args") == ['"-n 1"', '"-n 2"']
    assert run.column("ClusterId") == ["1", "1"]


def test_law(shell):
    run = quiet_run(shell, """
        executable = /bin/true
        should_transfer_files = YES
        when_to_transfer_output = ON_EXIT
        transfer_output_files = stdall$(law_job_postfix).txt
        transfer_output_remaps = "stdall$(law_job_postfix).txt = logs/$(law_job_postfix).txt"
        environment = "CLUSTER=$(Cluster) PROCESS=$(Process)"
        queue law_job_postfix, arguments from (
            _0To1, task a 0
            _1To2, task b 1
        )
    """)
    assert run.column("Args") == ['"task a 0"', '"task b 1"']
    assert run.column("TransferOutputRemaps")[1] == '"stdall_1To2.txt = logs/_1To2.txt"'
    assert run.column("Environment") == ['"CLUSTER=1 PROCESS=0"', '"CLUSTER=1 PROCESS=1"']


def test_galaxy(shell):
    shell.mkdir("work")
    assert quiet_run(shell, """
        universe = docker
        docker_image = debian:12
        getenv = true
        notification = NEVER
        executable = /bin/true
        initialdir = work
        periodic_hold = time() - QDate > 60
        queue
    """).each_has(JobUniverse="5", WantDocker="true", JobNotification="0",
                  Iwd=f'"{shell.dir}/work"', PeriodicHold="time() - QDate > 60")


def test_cromwell(shell):
    assert quiet_run(shell, PROGRAM + "Iwd=/tmp\nrequirements=\nleave_in_queue=true\n"
                     "log_xml=true\nrequest_disk=256000.0\nlog=job.log\nqueue\n").each_has(
        Iwd='"/tmp"', UserLog='"/tmp/job.log"', LeaveJobInQueue="true", UserLogUseXML="true",
        RequestDisk="256000")


def test_batchspawner(shell):
    assert quiet_run(shell, """
        Executable = /bin/sh
        RequestMemory = 4gb
        Remote_Initialdir = /home/ana
        ShouldTransferFiles = False
        GetEnv = True
        Queue
    """).each_has(RequestMemory="4096", RemoteIwd='"/home/ana"', ShouldTransferFiles='"NO"',
                  WhenToTransferOutput="undefined")


def test_open_ondemand(shell):
    lines = ["should_transfer_files=true", "allowed_execute_duration=3600", "max_retries=0",
             "deferral_time=2000000000", "priority=5", "accounting_group=lab", "docker_image=d"]
    appended = [word for line in lines for word in ("-a", line)]
    done = shell.run(["condor_submit", "-dry-run", "ads", "-batch-name", "my job", *appended,
                      "-terse", "-", "-queue", "1"], stdin=PROGRAM)
    assert (done.stdout, done.stderr) == ("1.0 - 1.0\n", "")
    assert DryRun(read_jobs(shell.read("ads")), "").each_has(
        ShouldTransferFiles='"YES"', AllowedExecuteDuration="3600", JobMaxRetries="0",
        DeferralTime="2000000000", JobPrio="5", AccountingGroup=f'"lab.{shell.account.name}"',
        DockerImage='"d"', JobBatchName='"my job"')


def test_makeflow(shell):
    run = quiet_run(shell, """
        cmd = /bin/true
        transfer_input_files = a.txt,b.txt,
        copy_to_spool = true
        keep_claim_idle = 30
        request_cpus = ifThenElse(4 > TotalSlotCpus, 4, TotalSlotCpus)
        queue
    """)
    assert run.each_has(TransferInput='"a.txt,b.txt"', KeepClaimIdle="30", Cmd='"/bin/true"',
                        RequestCpus="ifThenElse(4 > TotalSlotCpus,4,TotalSlotCpus)")


def test_dirac(shell):
    run = quiet_run(shell, """
        executable = /bin/true
        transfer_output_files = ""
        kill_sig=SIGTERM
        on_exit_hold = ExitCode =!= 0
        on_exit_hold_subcode = 55
        environment = "STAMP=$(stamp)"
        Queue stamp in a,b,c
    """)
    assert run.each_has(TransferOutput='""', KillSig='"SIGTERM"', OnExitHold="ExitCode =!= 0",
                        OnExitHoldSubCode="55")
    assert run.column("Environment") == ['"STAMP=a"', '"STAMP=b"', '"STAMP=c"']


def test_snakemake(shell):
    run = quiet_run(shell, """
        universe = container
        container_image = docker://debian:12
        executable = /bin/true
        transfer_input_files = Snakefile, data/
        transfer_output_files = results/a.txt
        transfer_output_remaps = "a.txt = results/a.txt"
        request_gpus = 1
        require_gpus = Capability > 7 || DeviceName == "x"
        gpus_minimum_memory = 8GB
        gpus_minimum_capability = 7.5
        gpus_minimum_runtime = 12.1
        cuda_version = 11.2
        max_retries = 5
        retry_until = 3
        allowed_execute_duration = 60
        allowed_job_duration = 90
        max_materialize = 10
        max_idle = 2
        queue
    """)
    assert run.each_has(
        WantContainer="true", WantDockerImage="true", TransferInput='"Snakefile,data/"',
        RequireGPUs='(Capability > 7 || DeviceName == "x") && GlobalMemoryMb >= GPUsMinMemory && '
                    "MaxSupportedVersion >= GPUsMinRuntime",
        CUDAVersion="11002", GPUsMinRuntime="12010", GPUsMinMemory="8192", AllowedJobDuration="90",
        OnExitRemove="NumJobCompletions > JobMaxRetries || ExitCode =?= 0 || ExitCode =?= 3",
        JobMaterializeLimit="10", JobMaterializeMaxIdle="2")
    assert "countMatches(MY.RequireGPUs,TARGET.AvailableGPUs)" in run.jobs[0]["requirements"]


def test_toil(shell):
    run = quiet_run(shell, PROGRAM.encode() + b"request_memory = 2097152.000KB\n+IsToilJob = True\n"
                    b"leave_in_queue = (JobStatus == 4)\narguments = \"-c caf\xe9\"\nqueue\n")
    assert run.each_has(RequestMemory="2048", IsToilJob="true", LeaveJobInQueue="(JobStatus == 4)",
                        Arguments='"-c caf\udce9"')


def test_lsst_bps(shell):
    assert quiet_run(shell, """
        executable = /bin/true
        on_exit_hold = ExitBySignal == true
        on_exit_hold_reason = strcat("Job raised signal ", string(ExitSignal))
        on_exit_hold_subcode = 34
        periodic_release = JobStatus == 5 && NumJobStarts <= JobMaxRetries
        retry_until = member(ExitCode, {1, 2})
        queue
    """).each_has(
        OnExitHold="ExitBySignal == true", OnExitHoldSubCode="34", JobMaxRetries="2",
        OnExitHoldReason='strcat("Job raised signal ",string(ExitSignal))',
        PeriodicRelease="JobStatus == 5 && NumJobStarts <= JobMaxRetries",
        OnExitRemove="NumJobCompletions > JobMaxRetries || ExitCode =?= 0 || "
                     "member(ExitCode,{ 1,2 })")
