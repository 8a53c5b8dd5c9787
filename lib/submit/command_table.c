/* command_table.c - every command of the submit language.
 *
 * When the daemons learn to act on a command, drop the `missing` and `harmless` of its row, and its
 * name from docs/missing.md. */
#include "lib/submit/command.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

#define ACTED_ON .missing = NULL
#define IGNORED(what, instead) .name = (what), .consequence = (instead)
#define REFUSED(what, remedy) .name = (what), .consequence = (remedy), .is_refused = true

static const struct missing_feature no_plain_transfer = { IGNORED("transfer without encryption",
                                                                  "every file is encrypted") };
static const struct missing_feature no_streamed_input = { IGNORED(
    "streaming of input", "a job in a sandbox gets the whole file before it starts") };
static const struct missing_feature no_manifest = { IGNORED("manifest of a job's sandbox",
                                                            "none is written") };
static const struct missing_feature no_signing = { IGNORED(
    "signing of S3 requests", "give URLs that are signed already, or a plug-in") };
static const struct missing_feature no_program_copy = { IGNORED(
    "spooling of the executable alone", "it is read when each job starts") };
static const struct missing_feature no_factories = { IGNORED("late materialization",
                                                             "all the jobs are queued at once") };
static const struct missing_feature no_accounting = { IGNORED("accounting groups",
                                                              "the job counts as its owner's") };
static const struct missing_feature no_limits = { IGNORED(
    "concurrency limits", "any number of these jobs may run at once") };
static const struct missing_feature no_credentials = { IGNORED(
    "making of credentials", "the job gets the proxy or the token as it is") };
static const struct missing_feature no_resources = { IGNORED(
    "custom resources", "the job needs a slot that advertises enough, and takes none of it") };
static const struct missing_feature no_gpu_choice = { IGNORED("GPUs", "the job gets none") };
static const struct missing_feature no_container_options = { IGNORED(
    "containers", "the job runs on the host itself") };
static const struct missing_feature no_other_universe = { IGNORED("grid or vm universe",
                                                                  "remove it") };
static const struct missing_feature no_such_option = { IGNORED(
    "such option for jobs", "the job runs as if it were not given") };
static const struct missing_feature no_gpus = { REFUSED(
    "GPUs", "remove the request to run the job without one") };
static const struct missing_feature no_containers = { REFUSED(
    "containers", "start the container from a vanilla job's own script") };
static const struct missing_feature no_noop = { REFUSED(
    "jobs that do nothing", "leave the job out, or make its executable /bin/true") };
static const struct missing_feature no_isolation = { REFUSED(
    "such isolation of jobs", "remove the command to run the job without it") };

const struct submit_command submit_commands[] = {
    /* What runs, and where its files are */
    { "universe", "JobUniverse", NULL, ACTED_ON, .knob = "DEFAULT_UNIVERSE" },
    { "executable", "Cmd", NULL, ACTED_ON },
    { "shell", NULL, NULL, ACTED_ON },
    { "arguments", "Args", NULL, ACTED_ON, .aliases = "arguments2" },
    { "environment", NULL, NULL, ACTED_ON, .aliases = "env environment2" },
    { "getenv", NULL, NULL, ACTED_ON, .aliases = "get_env" },
    { "input", NULL, NULL, ACTED_ON, .aliases = "stdin" },
    { "output", NULL, NULL, ACTED_ON, .aliases = "stdout" },
    { "error", NULL, NULL, ACTED_ON, .aliases = "stderr" },
    { "log", "UserLog", parse_log, ACTED_ON },
    { "initialdir", "Iwd", NULL, ACTED_ON, .aliases = "initial_dir job_iwd" },
    { "remote_initialdir", "RemoteIwd", parse_string, ACTED_ON },
    { "transfer_executable", "TransferExecutable", NULL, ACTED_ON },
    { "skip_filechecks", NULL, NULL, ACTED_ON },
    { "jar_files", "JarFiles", parse_string, ACTED_ON },
    { "java_vm_args", "JavaVMArgs", NULL, ACTED_ON, .aliases = "java_vm_arguments" },
    { "machine_count", "MachineCount", NULL, ACTED_ON, .aliases = "node_count NodeCount" },

    /* A job writes straight to its files, which is all that these can ask */
    { "stream_input", "StreamIn", parse_boolean, .missing = &no_streamed_input,
      .harmless = FALSE_WORDS },
    { "stream_output", "StreamOut", parse_boolean, ACTED_ON },
    { "stream_error", "StreamErr", parse_boolean, ACTED_ON },
    { "transfer_input", "TransferIn", parse_boolean, ACTED_ON },
    { "transfer_output", "TransferOut", parse_boolean, ACTED_ON },
    { "transfer_error", "TransferErr", parse_boolean, ACTED_ON },

    /* Labels */
    { "batch_name", "JobBatchName", parse_label, ACTED_ON },
    { "batch_id", "JobBatchId", parse_label, ACTED_ON },
    { "description", "JobDescription", parse_string, ACTED_ON },
    { "project_name", "ProjectName", parse_label, ACTED_ON },
    { "submit_event_notes", "SubmitEventNotes", parse_string, ACTED_ON },
    { "submit_event_user_notes", "SubmitEventUserNotes", parse_string, ACTED_ON },
    { "dag_node_name", "DAGNodeName", parse_string, ACTED_ON },
    { "dagman_job_id", "DAGManJobId", parse_count, ACTED_ON },

    /* Matching */
    { "requirements", NULL, NULL, ACTED_ON },
    { "rank", NULL, NULL, ACTED_ON, .aliases = "preferences" },
    { "priority", "JobPrio", parse_integer, ACTED_ON, .aliases = "prio" },
    { "request_cpus", "RequestCpus", NULL, ACTED_ON, .knob = "JOB_DEFAULT_REQUESTCPUS" },
    { "request_memory", "RequestMemory", NULL, ACTED_ON, .knob = "JOB_DEFAULT_REQUESTMEMORY" },
    { "request_disk", "RequestDisk", NULL, ACTED_ON, .knob = "JOB_DEFAULT_REQUESTDISK" },
    { "image_size", "ImageSize", NULL, ACTED_ON },
    { "disk_usage", "DiskUsage", NULL, ACTED_ON },
    { "request_gpus", "RequestGPUs", NULL, .missing = &no_gpus, .harmless = "0 undefined" },
    { "require_gpus", "RequireGPUs", NULL, .missing = &no_gpu_choice },
    { "gpus_minimum_capability", "GPUsMinCapability", NULL, .missing = &no_gpu_choice },
    { "gpus_maximum_capability", "GPUsMaxCapability", NULL, .missing = &no_gpu_choice },
    { "gpus_minimum_memory", "GPUsMinMemory", NULL, .missing = &no_gpu_choice },
    { "gpus_minimum_runtime", "GPUsMinRuntime", NULL, .missing = &no_gpu_choice },
    { "cuda_version", "CUDAVersion", parse_cuda_version, .missing = &no_gpu_choice },
    { "request_*", "Request*", parse_custom_request, .missing = &no_resources,
      .harmless = "0 undefined", .may_be_misspelt = true },
    { "concurrency_limits", NULL, NULL, .missing = &no_limits },
    { "concurrency_limits_expr", NULL, NULL, .missing = &no_limits },
    { "accounting_group", "AccountingGroup", NULL, .missing = &no_accounting },
    { "accounting_group_user", "AcctGroupUser", NULL, .missing = &no_accounting },
    { "nice_user", "NiceUser", NULL, .missing = &no_accounting, .harmless = FALSE_WORDS },

    /* A job's life */
    { "hold", NULL, NULL, ACTED_ON },
    { "leave_in_queue", "LeaveJobInQueue", parse_expression, ACTED_ON },
    { "kill_sig", "KillSig", parse_signal, ACTED_ON },
    { "job_max_vacate_time", "JobMaxVacateTime", parse_expression, ACTED_ON },
    { "job_lease_duration", "JobLeaseDuration", parse_expression, ACTED_ON,
      .knob = "JOB_DEFAULT_LEASE_DURATION" },
    { "periodic_hold", "PeriodicHold", parse_expression, ACTED_ON },
    { "periodic_release", "PeriodicRelease", parse_expression, ACTED_ON },
    { "periodic_remove", "PeriodicRemove", parse_expression, ACTED_ON },
    { "periodic_vacate", "PeriodicVacate", parse_expression, ACTED_ON },
    { "on_exit_hold", "OnExitHold", parse_expression, ACTED_ON },
    { "periodic_hold_reason", "PeriodicHoldReason", parse_expression, ACTED_ON },
    { "periodic_hold_subcode", "PeriodicHoldSubCode", parse_expression, ACTED_ON },
    { "on_exit_hold_reason", "OnExitHoldReason", parse_expression, ACTED_ON },
    { "on_exit_hold_subcode", "OnExitHoldSubCode", parse_expression, ACTED_ON },
    { "on_exit_remove", "OnExitRemove", NULL, ACTED_ON },
    { "allowed_execute_duration", "AllowedExecuteDuration", parse_expression, ACTED_ON },
    { "allowed_job_duration", "AllowedJobDuration", parse_expression, ACTED_ON },
    { "max_retries", "JobMaxRetries", NULL, ACTED_ON },
    { "retry_until", NULL, NULL, ACTED_ON },
    { "success_exit_code", "JobSuccessExitCode", NULL, ACTED_ON },
    { "retry_request_memory", "RetryRequestMemory", NULL, ACTED_ON },
    { "retry_request_memory_increase", "RetryRequestMemoryIncrease", NULL, ACTED_ON,
      .knob = "JOB_DEFAULT_RETRY_REQUESTMEMORY_INCREASE" },
    { "retry_request_memory_max", "RetryRequestMemoryMax", NULL, ACTED_ON,
      .knob = "JOB_DEFAULT_RETRY_REQUESTMEMORY_MAX" },
    { "retry_request_disk", "RetryRequestDisk", NULL, ACTED_ON },
    { "max_materialize", "JobMaterializeLimit", parse_integer, .missing = &no_factories },
    { "max_idle", "JobMaterializeMaxIdle", parse_integer, .missing = &no_factories,
      .aliases = "materialize_max_idle" },
    { "deferral_time", "DeferralTime", parse_expression, ACTED_ON },
    { "cron_minute", "CronMinute", parse_cron_field, ACTED_ON },
    { "cron_hour", "CronHour", parse_cron_field, ACTED_ON },
    { "cron_day_of_month", "CronDayOfMonth", parse_cron_field, ACTED_ON },
    { "cron_month", "CronMonth", parse_cron_field, ACTED_ON },
    { "cron_day_of_week", "CronDayOfWeek", parse_cron_field, ACTED_ON },
    { "deferral_window", "DeferralWindow", NULL, ACTED_ON },
    { "deferral_prep_time", "DeferralPrepTime", NULL, ACTED_ON },
    { "cron_window", "CronWindow", NULL, ACTED_ON },
    { "cron_prep_time", "CronPrepTime", NULL, ACTED_ON },
    { "noop_job", "IsNoopJob", parse_expression, .missing = &no_noop, .harmless = "false" },
    { "noop_job_exit_code", "NoopJobExitCode", parse_expression, .missing = &no_such_option },
    { "noop_job_exit_signal", "NoopJobExitSignal", parse_expression, .missing = &no_such_option },
    { "remove_kill_sig", "RemoveKillSig", parse_signal, ACTED_ON },
    { "hold_kill_sig", "HoldKillSig", parse_signal, ACTED_ON },
    { "kill_sig_timeout", "KillSigTimeout", parse_count, .missing = &no_such_option },
    { "max_job_retirement_time", "MaxJobRetirementTime", parse_expression,
      .missing = &no_such_option },
    { "keep_claim_idle", "KeepClaimIdle", parse_expression, .missing = &no_such_option },
    { "next_job_start_delay", "NextJobStartDelay", parse_expression, ACTED_ON },
    { "want_graceful_removal", "WantGracefulRemoval", parse_expression,
      .missing = &no_such_option },
    { "skip_if_dataflow", "SkipIfDataflow", parse_boolean, .missing = &no_such_option,
      .harmless = FALSE_WORDS },

    /* File transfer */
    { "should_transfer_files", "ShouldTransferFiles", NULL, ACTED_ON,
      .knob = "SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES" },
    { "when_to_transfer_output", "WhenToTransferOutput", NULL, ACTED_ON },
    { "transfer_input_files", NULL, NULL, ACTED_ON, .aliases = "TransferInputFiles" },
    { "transfer_output_files", "TransferOutput", parse_file_list, ACTED_ON,
      .aliases = "TransferOutputFiles" },
    { "transfer_output_remaps", "TransferOutputRemaps", parse_remaps, ACTED_ON },
    { "transfer_common_input", "CommonInputFiles", parse_file_list, ACTED_ON },
    { "public_input_files", "PublicInputFiles", parse_file_list, ACTED_ON },
    { "transfer_plugins", "TransferPlugins", parse_string, ACTED_ON },
    { "output_destination", "OutputDestination", parse_string, ACTED_ON },
    { "output_directory", "OutputDirectory", parse_path, ACTED_ON },
    { "max_transfer_input_mb", "MaxTransferInputMB", parse_expression, ACTED_ON },
    { "max_transfer_output_mb", "MaxTransferOutputMB", parse_expression, ACTED_ON },
    { "encrypt_input_files", "EncryptInputFiles", parse_string, ACTED_ON },
    { "encrypt_output_files", "EncryptOutputFiles", parse_string, ACTED_ON },
    { "dont_encrypt_input_files", "DontEncryptInputFiles", parse_string,
      .missing = &no_plain_transfer },
    { "dont_encrypt_output_files", "DontEncryptOutputFiles", parse_string,
      .missing = &no_plain_transfer },
    { "manifest", "ManifestDesired", parse_boolean, .missing = &no_manifest,
      .harmless = FALSE_WORDS },
    { "manifest_dir", "ManifestDir", parse_string, .missing = &no_manifest },
    { "aws_region", "AWSRegion", parse_string, .missing = &no_signing },
    { "aws_access_key_id_file", "EC2AccessKeyId", parse_path, .missing = &no_signing,
      .aliases = "s3_access_key_id_file gs_access_key_id_file ec2_access_key_id" },
    { "aws_secret_access_key_file", "EC2SecretAccessKey", parse_path, .missing = &no_signing,
      .aliases = "s3_secret_access_key_file gs_secret_access_key_file ec2_secret_access_key" },
    { "preserve_relative_paths", "PreserveRelativePaths", parse_boolean, ACTED_ON },
    { "copy_to_spool", NULL, parse_nothing, .missing = &no_program_copy, .harmless = FALSE_WORDS },
    { "erase_output_and_error_on_restart", "EraseOutputAndErrorOnRestart", parse_boolean,
      ACTED_ON },
    { "checkpoint_exit_code", "SuccessCheckpointExitCode", parse_checkpoint_code, ACTED_ON },
    { "transfer_checkpoint_files", "TransferCheckpoint", parse_string, ACTED_ON },
    { "checkpoint_destination", "CheckpointDestination", parse_url, ACTED_ON },

    /* Reports */
    { "notification", "JobNotification", parse_notification, ACTED_ON,
      .knob = "JOB_DEFAULT_NOTIFICATION" },
    { "notify_user", "NotifyUser", parse_string, ACTED_ON },
    { "email_attributes", "EmailAttributes", parse_list, ACTED_ON },
    { "log_xml", "UserLogUseXML", parse_boolean, ACTED_ON },
    { "dagman_log", "DAGManNodesLog", parse_path, ACTED_ON },
    { "job_ad_information_attrs", "JobAdInformationAttrs", parse_string, ACTED_ON },
    { "ulog_execute_attrs", "UserLogExecuteEventAttrs", parse_string, ACTED_ON },
    { "submit_event_notes_attrs", "SubmitEventNotesAttrs", parse_string,
      .missing = &no_such_option },
    { "starter_debug", "JobStarterDebug", parse_label, .missing = &no_such_option },
    { "starter_log", "JobStarterLog", parse_path, .missing = &no_such_option },
    { "job_machine_attrs", "JobMachineAttrs", parse_string, .missing = &no_such_option },
    { "job_machine_attrs_history_length", "JobMachineAttrsHistoryLength", parse_count,
      .missing = &no_such_option },
    { "match_list_length", "LastMatchListLength", parse_count, .missing = &no_such_option },
    { "jobset", "JobSetName", parse_label, .missing = &no_such_option },

    /* A job's surroundings */
    { "coresize", "CoreSize", parse_integer, .missing = &no_such_option, .aliases = "core_size" },
    { "stack_size", "StackSize", parse_expression, .missing = &no_such_option },
    { "primary_unix_group", "PrimaryUnixGroup", parse_string, .missing = &no_such_option },
    { "run_as_owner", "RunAsOwner", parse_boolean, .missing = &no_such_option,
      .harmless = TRUE_WORDS },
    { "load_profile", "LoadProfile", parse_boolean, .missing = &no_such_option,
      .harmless = FALSE_WORDS },
    { "want_io_proxy", "WantIOProxy", parse_boolean, ACTED_ON },
    { "want_job_networking", "WantJobNetworking", parse_boolean, .missing = &no_such_option,
      .harmless = TRUE_WORDS },
    { "encrypt_execute_directory", "EncryptExecuteDirectory", parse_boolean,
      .missing = &no_isolation, .harmless = FALSE_WORDS },
    { "rendezvousdir", NULL, parse_nothing, .missing = &no_such_option,
      .aliases = "rendezvous_dir" },
    { "use_x509userproxy", NULL, NULL, ACTED_ON },
    { "use_scitokens", NULL, NULL, ACTED_ON, .aliases = "use_scitoken" },
    { "x509userproxy", "x509userproxy", NULL, ACTED_ON },
    { "scitokens_file", "ScitokensFile", NULL, ACTED_ON },
    { "delegate_job_GSI_credentials_lifetime", "DelegateJobGSICredentialsLifetime", parse_count,
      .missing = &no_credentials, .harmless = "0" },
    { "use_oauth_services", "OAuthServicesNeeded", NULL, ACTED_ON, .aliases = "UseOAuthServices" },
    { "*_oauth_permissions*", NULL, parse_nothing, .missing = &no_credentials },
    { "*_oauth_resource*", NULL, parse_nothing, .missing = &no_credentials },

    /* Containers */
    { "container_image", "ContainerImage", NULL, .missing = &no_containers },
    { "docker_image", "DockerImage", parse_label, .missing = &no_containers },
    { "container_target_dir", "ContainerTargetDir", parse_label, .missing = &no_container_options },
    { "container_is_common", "ContainerIsCommon", parse_boolean, .missing = &no_container_options },
    { "transfer_container", "TransferContainer", parse_boolean, .missing = &no_container_options },
    { "mount_under_scratch", "MountUnderScratch", parse_label, .missing = &no_container_options },
    { "container_service_names", "ContainerServiceNames", parse_string,
      .missing = &no_container_options },
    { "*_container_port", "*_ContainerPort", parse_count, .missing = &no_container_options },
    { "docker_network_type", "DockerNetworkType", parse_string, .missing = &no_container_options },
    { "docker_pull_policy", "DockerPullPolicy", parse_string, .missing = &no_container_options },
    { "docker_override_entrypoint", "DockerOverrideEntrypoint", parse_boolean,
      .missing = &no_container_options },
    { "docker_send_credentials", "DockerSendCredentials", parse_boolean,
      .missing = &no_container_options },

    /* The grid and vm universes */
    { "grid_resource", "GridResource", parse_string, .missing = &no_other_universe },
    { "arc_application", "ArcApplication", parse_string, .missing = &no_other_universe },
    { "arc_data_staging", "ArcDataStaging", parse_string, .missing = &no_other_universe },
    { "arc_resources", "ArcResources", parse_string, .missing = &no_other_universe },
    { "arc_rte", "ArcRte", parse_string, .missing = &no_other_universe },
    { "azure_admin_key", "AzureAdminKey", parse_string, .missing = &no_other_universe },
    { "azure_admin_username", "AzureAdminUsername", parse_string, .missing = &no_other_universe },
    { "azure_auth_file", "AzureAuthFile", parse_path, .missing = &no_other_universe },
    { "azure_image", "AzureImage", parse_string, .missing = &no_other_universe },
    { "azure_location", "AzureLocation", parse_string, .missing = &no_other_universe },
    { "azure_size", "AzureSize", parse_string, .missing = &no_other_universe },
    { "batch_extra_submit_args", "BatchExtraSubmitArgs", parse_string,
      .missing = &no_other_universe },
    { "batch_project", "BatchProject", parse_string, .missing = &no_other_universe },
    { "batch_queue", "BatchQueue", parse_string, .missing = &no_other_universe },
    { "batch_runtime", "BatchRuntime", parse_expression, .missing = &no_other_universe },
    { "cloud_label_names", "CloudLabelNames", parse_list, .missing = &no_other_universe },
    { "cloud_label_*", "CloudLabel*", parse_string, .missing = &no_other_universe },
    { "ec2_ami_id", "EC2AmiID", parse_string, .missing = &no_other_universe },
    { "ec2_availability_zone", "EC2AvailabilityZone", parse_string, .missing = &no_other_universe },
    { "ec2_block_device_mapping", "EC2BlockDeviceMapping", parse_string,
      .missing = &no_other_universe },
    { "ec2_ebs_volumes", "EC2ElasticBlockStorageVolumes", parse_string,
      .missing = &no_other_universe },
    { "ec2_elastic_ip", "EC2ElasticIp", parse_string, .missing = &no_other_universe },
    { "ec2_iam_profile_arn", "EC2IamProfileArn", parse_string, .missing = &no_other_universe },
    { "ec2_iam_profile_name", "EC2IamProfileName", parse_string, .missing = &no_other_universe },
    { "ec2_instance_type", "EC2InstanceType", parse_string, .missing = &no_other_universe },
    { "ec2_keypair", "EC2KeyPair", parse_string, .missing = &no_other_universe },
    { "ec2_keypair_file", "EC2KeyPairFile", parse_path, .missing = &no_other_universe },
    { "ec2_parameter_names", "EC2ParamNames", parse_string, .missing = &no_other_universe },
    { "ec2_parameter_*", "EC2Param_*", parse_string, .missing = &no_other_universe },
    { "ec2_security_groups", "EC2SecurityGroups", parse_string, .missing = &no_other_universe },
    { "ec2_security_ids", "EC2SecurityIDs", parse_string, .missing = &no_other_universe },
    { "ec2_spot_price", "EC2SpotPrice", parse_string, .missing = &no_other_universe },
    { "ec2_tag_names", "EC2TagNames", parse_list, .missing = &no_other_universe },
    { "ec2_tag_*", "EC2Tag*", parse_string, .missing = &no_other_universe },
    { "WantNameTag", NULL, parse_nothing, .missing = &no_other_universe },
    { "ec2_user_data", "EC2UserData", parse_string, .missing = &no_other_universe },
    { "ec2_user_data_file", "EC2UserDataFile", parse_path, .missing = &no_other_universe },
    { "ec2_vpc_ip", "EC2VpcIp", parse_string, .missing = &no_other_universe },
    { "ec2_vpc_subnet", "EC2VpcSubnet", parse_string, .missing = &no_other_universe },
    { "gce_account", "GceAccount", parse_string, .missing = &no_other_universe },
    { "gce_auth_file", "GceAuthFile", parse_path, .missing = &no_other_universe },
    { "gce_image", "GceImage", parse_string, .missing = &no_other_universe },
    { "gce_json_file", "GceJsonFile", parse_path, .missing = &no_other_universe },
    { "gce_machine_type", "GceMachineType", parse_string, .missing = &no_other_universe },
    { "gce_metadata", "GceMetadata", parse_string, .missing = &no_other_universe },
    { "gce_metadata_file", "GceMetadataFile", parse_path, .missing = &no_other_universe },
    { "gce_preemptible", "GcePreemptible", parse_boolean, .missing = &no_other_universe },
    { "vm_checkpoint", "JobVMCheckpoint", parse_boolean, .missing = &no_other_universe },
    { "vm_disk", "VMPARAM_vm_Disk", parse_string, .missing = &no_other_universe },
    { "vm_macaddr", "JobVM_MACADDR", parse_string, .missing = &no_other_universe },
    { "vm_memory", "JobVMMemory", NULL, .missing = &no_other_universe },
    { "vm_networking", "JobVMNetworking", parse_boolean, .missing = &no_other_universe },
    { "vm_networking_type", "JobVMNetworkingType", parse_string, .missing = &no_other_universe },
    { "vm_no_output_vm", "VMPARAM_No_Output_VM", parse_boolean, .missing = &no_other_universe },
    { "vm_type", "JobVMType", parse_string, .missing = &no_other_universe },
    { "vm_vcpus", "JobVM_VCPUS", parse_count, .missing = &no_other_universe },
    { "xen_initrd", "VMPARAM_Xen_Initrd", parse_string, .missing = &no_other_universe },
    { "xen_kernel", "VMPARAM_Xen_Kernel", parse_string, .missing = &no_other_universe },
    { "xen_kernel_params", "VMPARAM_Xen_Kernel_Params", parse_string,
      .missing = &no_other_universe },
    { "xen_root", "VMPARAM_Xen_Root", parse_string, .missing = &no_other_universe },

    { 0 },
};
