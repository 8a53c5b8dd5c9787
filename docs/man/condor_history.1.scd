condor_history(1)

# NAME

condor_history - show jobs that have left the queue

# SYNOPSIS

*condor_history* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Asks the schedd for everyone's completed and removed jobs, or for those that are
named, and prints them as they are found. The latest to leave comes first.

The jobs of one cluster or of one user are found at once in a history of any
size, also by a constraint that has *ClusterId ==* or *Owner ==* and a constant
among its *&&* clauses. Other searches, and any with *-since* or *-scanlimit*,
look at each job in turn.

# OPTIONS

*-name* _NAME_, *-local*
	Ask this schedd, or this host's, as is usual.

*-file* _FILE_
	Read a history file that HTCondor wrote, of any size, or ads as *-long*,
	*-json* or *-xml* print them. The last in the file counts as the latest. From
	a pipe, it reads up to 1 GiB. A damaged job is warned of and left out, and
	the exit status is then 1.

*-submitter* _USER_
	Show the jobs of this user or accounting group.

*-match* _COUNT_
	The same as *-limit*. For both, 0 and -1 mean no limit.

*-scanlimit* _COUNT_
	Stop after looking at so many jobs, shown or not.

*-since* _JOB_ | _EXPRESSION_
	Stop at this job or cluster, or at the first job that satisfies the
	expression, without showing it.

*-completedsince* _TIME_
	Stop at the first job that had ended by this time, in seconds since 1970.

*-backwards*, *-forwards*, *-nobackwards*
	Start with the latest job, as is usual. The other two start with the earliest.

*-stream-results*
	Print jobs as they come, as is usual.

*-pool*, *-constraint*, *-limit*, *-sort*, *-autoformat*, *-af*, *-format*, *-print-format*, *-long*, *-json*, *-jsonl*, *-xml*, *-attributes*, *-wide*
	Choose the ads and their form. See *kuntur-queries*(7).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The history was read, whether or not it has the jobs.

*1*
	The schedd or the file could not be read, or the command line is wrong.

# EXAMPLES

Show the failed jobs of the last day:

	condor_history -completedsince 'time() - 86400' -constraint 'ExitCode != 0'

Look a job up in the history of a pool that ran HTCondor:

	condor_history -file /var/lib/condor/spool/history -long 4711.0

# DIFFERENCES FROM HTCONDOR

The history is the schedd's database, so the schedd has to be running.

*-completedsince* also stops at a job that was removed by that time. RUN_TIME is
printed even if it is zero. *-submitter* is Kuntur's own.

These are refused: *-daemon*, *-debug*, *-directory*, *-epochs*, *-extract*,
*-schedd*, *-search*, *-startd*, *-transfer-history*, *-type*, *-userlog*.

# SEE ALSO

*kuntur-queries*(7), *condor_q*(1), *condor_why*(1)
