condor_q(1)

# NAME

condor_q - show the jobs in the queue, and why they wait

# SYNOPSIS

*condor_q* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Shows your own jobs, or those that are named. A queue super user sees everyone's,
as does anyone if CONDOR_Q_ONLY_MY_JOBS is false.

It prints a line for each batch: a cluster, or a user's jobs with one batch name.
DONE counts the batch's jobs that have completed or left the queue. If single
jobs are named, or there is a constraint or a limit, it counts only the completed
jobs that are still there.

With *-nobatch*, or if CONDOR_Q_DASH_BATCH_IS_DEFAULT is false, it prints a line
for each job. ST is I (idle), R (running), H (held), C (completed), X (removed),
S (suspended), or < or > while files move in or out. SIZE is memory in MB.

# OPTIONS

*-allusers*, *-all-users*
	Show everyone's jobs.

*-submitter* _USER_
	Show the jobs of this user or accounting group, in every queue of the pool.

*-run*
	Show running jobs, and where they run.

*-hold*, *-held*
	Show held jobs, and why they are held.

*-idle*
	Show idle jobs, and what they ask for.

*-reservations*
	Show idle jobs that have room kept for them: where, and by when they start if
	the jobs in their way have enforced run times.

*-factory*
	Show the clusters that make their jobs late, in place of jobs: how many are
	present, the next to come, the total, and why one is paused.

*-name* _NAME_
	Show this schedd's queue. Like *-submitter* and *-machine*, it can be repeated.

*-global*
	Show every queue of the pool that has jobs. If a schedd does not answer, the
	others are shown and the exit status is 1.

*-schedd-constraint* _EXPRESSION_
	The same, for the schedds whose ads satisfy this.

*-jobads*[:_FORM_] _FILE_
	Read the jobs from a file, or from standard input for "-". _FORM_ is *auto*,
	*long*, *new*, *json* or *xml*.

*-batch*, *-nobatch*
	Print a line a batch, or a line a job.

*-dag*
	With *-nobatch*, print each DAG's nodes beneath its DAGMan job, by name. With
	this option, as in the batch view, the cluster of a DAGMan job stands for its
	nodes too. A DAG is one batch, whose DONE and TOTAL count nodes.

*-totals*
	Print only the totals. With *-json*, *-af* and the like, they are one ad.

*-currentrun*, *-cumulative-time*, *-cputime*
	Time the job's latest run, as is usual; all of its runs; or its use of CPU.

*-stream-results*
	Print ads as they come. That is always done, but for tables and *-sort*.

*-analyze*, *-analyse*
	For each job, count the slots that it rejects, that reject it, that are busy
	and that are free, and say in a sentence why it waits. That includes quotas,
	limits, reservations and other users' better claims. *condor_why*(1) also
	says what to do about it.

*-better-analyze*, *-better-analyse*
	Also show the job's Requirements, the attributes that they read, how many
	slots each condition admits alone and with those above it, the conditions on
	which slots refuse the job, and the negotiator's reason, which is also the
	job's *WaitReason*.

*-machine* _NAME_
	Analyze against this machine or slot.

*-mconstraint*, *-slotconstraint* _EXPRESSION_
	Analyze against the slots that satisfy this.

*-slotads*[:_FORM_] _FILE_
	Analyze against the slots in a file.

*-pool*, *-constraint*, *-limit*, *-sort*, *-autoformat*, *-af*, *-format*, *-print-format*, *-long*, *-json*, *-jsonl*, *-xml*, *-attributes*, *-wide*
	Choose the ads and their form. See *kuntur-queries*(7).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The queue was read, whether or not it has the jobs.

*1*
	A daemon or a file could not be read, or the command line is wrong.

# EXAMPLES

Find out why job 12.0 has not started:

	condor_q -better-analyze 12.0

List the states of cluster 12 for a script:

	condor_q 12 -af:j JobStatus

# DIFFERENCES FROM HTCONDOR

An analysis judges a partitionable slot at its full size and does not count its
dynamic slots. So a job that only has to wait its turn is told from one that can
never run. The summary has HTCondor's words; the rest is Kuntur's own.

*-submitter* succeeds for a user who has no jobs.

These are refused: *-address*, *-autocluster*, *-debug*, *-expert*,
*-goodput*, *-grid*, *-group-by*, *-hold-codes*, *-io*, *-jobset*,
*-nouserprios*, *-reverse-analyze*, *-unmatchable*, *-userlog*, *-userprios*,
*-verbose*, and qualifiers such as *-analyze:summary*.

# SEE ALSO

*kuntur-queries*(7), *condor_history*(1), *condor_rm*(1), *condor_status*(1),
*condor_why*(1)
