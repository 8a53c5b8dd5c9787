/* steps.h - the parts of a job that take more than one command to make. builder.c orders them. */
#pragma once

#include "lib/submit/builder.h"

/* step_universe.c */
step_fn step_basics;
step_fn step_universe;
step_fn step_local_files;
step_fn step_machine_count;
step_fn step_virtual_machine;
step_fn step_container;
step_fn step_interactive;

/* step_program.c */
step_fn step_executable;
step_fn step_arguments;

/* step_environment.c */
step_fn step_environment;

/* step_files.c */
step_fn step_folder;
step_fn step_input;
step_fn step_output;
step_fn step_error;
step_fn step_transfer_mode;
step_fn step_input_files;
step_fn step_plugins;
step_fn step_sizes;

/* step_remote.c */
step_fn step_remote_paths;

/* step_credentials.c */
step_fn step_proxy;
step_fn step_bearer_token;
step_fn step_oauth;

/* step_resources.c */
step_fn step_cpus;
step_fn step_memory;
step_fn step_disk;
step_fn step_gpus;
command_parse_fn parse_custom_request;

/* step_policy.c */
step_fn step_hold;
step_fn step_retries;
step_fn step_accounting;
step_fn step_limits;
step_fn step_deferral;
command_parse_fn parse_remaps;
command_parse_fn parse_url;
command_parse_fn parse_checkpoint_code;

/* step_matching.c */
step_fn step_rank;
step_fn step_requirements;
