condor_submit_dag(1)

# NAME

condor_submit_dag - check a workflow, and queue the DAGMan job that runs it

# SYNOPSIS

*condor_submit_dag* [_OPTION_]... _DAG_...

# DESCRIPTION

Reads the DAG, writes _DAG_.condor.sub, and submits that. A mistake in the DAG
is reported with its file and line, and nothing is queued. A node's submit file
or script that is missing or wrong gets a warning.

If an earlier run left a rescue file, the DAG goes on from it. Otherwise the
files of an earlier run are not overwritten unless an option says so. A DAG
whose DAGMan job is still in the queue is refused.

Several DAG files run as one DAG, with node names such as 0.A and 1.A. The first
gives DAGMan's files their names. Kuntur's manual describes the language and
those files in _dagman.md_.

# OPTIONS

Options ignore case, and may be cut short.

*-no_submit*
	Check the DAG and write _DAG_.condor.sub, but queue nothing.

*-force*
	Start afresh. Rescue files get the ending _.old_.

*-update_submit*
	Write _DAG_.condor.sub again, and keep the other files and the throttles.

*-MaxIdle* _N_, *-MaxJobs* _N_
	Submit nothing while _N_ jobs are idle or held, or while _N_ nodes are in
	the queue. 0 means no limit.

*-MaxPre* _N_, *-MaxPost* _N_, *-MaxHold* _N_
	Run at most _N_ scripts of that kind at once.

*-AlwaysRunPost*, *-DontAlwaysRunPost*
	Whether a POST script runs after a failed PRE script.

*-Priority* _N_
	Add _N_ to every node's priority.

*-config* _FILE_
	Read DAGMAN\_\* settings from this file.

*-AutoRescue* 0|1
	Whether to start from the latest rescue file.

*-DoRescueFrom* _N_, *-RescueFile* _FILE_
	Start from the rescue file of that number, setting later ones aside, or of
	that name.

*-load_save* _FILE_
	Start from a file that SAVE_POINT_FILE wrote.

*-DoRecovery*
	Go on from _DAG_.nodes.log, as after a crash.

*-UseDagDir*
	Take each DAG file's paths from its own folder.

*-do_recurse*
	Check the sub-DAGs now, and write their descriptions too.

*-import_env*, *-include_env* _NAMES_, *-insert_env* _NAME_=_VALUE_;...
	Give DAGMan the whole environment, these variables of it, or these values.

*-batch-name* _NAME_, *-batch_name* _NAME_, *-batch-id* _ID_
	Label DAGMan's job and the nodes' jobs.

*-append* _LINE_, *-a* _LINE_, *-insert_sub_file* _FILE_
	Add a line, or a file's lines, to _DAG_.condor.sub.

*-notification* _WHEN_
	When to send mail about DAGMan's own job.

*-suppress_notification*, *-dont_suppress_notification*
	Whether to withhold mail about the nodes' jobs.

*-outfile_dir* _FOLDER_, *-Lockfile* _FILE_
	Where _DAG_.dagman.out goes, and the file to use in place of _DAG_.lock.

*-Debug* _LEVEL_
	Below 2, write only errors and totals in _DAG_.dagman.out.

*-dagman* _PROGRAM_
	Run this in place of *condor_dagman*.

*-remote* _NAME_, *-r* _NAME_
	Submit to that schedd, which has to see the same files.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The DAG was queued, or with *-no_submit* has no mistake.

*1*
	Nothing was queued.

# EXAMPLES

	condor_submit_dag diamond.dag

	condor_submit_dag -f -maxjobs 50 -batch-name nightly diamond.dag

# DIFFERENCES FROM HTCONDOR

HTCondor finds mistakes in a DAG only once DAGMan has started.

*-AllowVersionMismatch*, *-no_recurse*, *-SubmitMethod* and *-verbose* are
accepted, and ask for what happens anyway.

These are refused: *-DumpRescue*, *-schedd-address-file*,
*-schedd-daemon-ad-file*, *-valgrind*.

# SEE ALSO

*condor_dagman*(1), *condor_q*(1), *condor_submit*(1), *condor_wait*(1)
