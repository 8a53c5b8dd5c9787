condor_rm(1)

# NAME

condor_rm - remove jobs from the queue

# SYNOPSIS

*condor_rm* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Marks jobs for removal, and prints a line for each argument. A running job is
stopped first. It is in state X until then, and afterwards in the history. Only a
job's owner or a queue super user can remove it.

# OPTIONS

*-all*
	Remove all of your jobs, or everyone's if you are a queue super user.

*-constraint* _EXPRESSION_
	Remove the jobs that satisfy this. With clusters or users, only their jobs are
	considered. Jobs that are named by id are removed as well, whether or not they
	satisfy it.

*-reason* _TEXT_
	Record this, and your name, as RemoveReason.

*-forcex*
	Drop jobs that are already in state X, without waiting for them to stop, and
	completed ones that wait for their log to be written.
	Other jobs are left alone.

*-totals*
	End with a count of each outcome.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act in the queue of the schedd with this name, at this central manager.

*-addr* _ADDRESS_
	Act in the queue of the schedd at this address.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	A job was removed for each cluster, user and constraint, and so was at least
	one of the jobs named by id.

*1*
	Otherwise. If the command line is wrong, no job is touched.

# EXAMPLES

Remove one job and a whole cluster:

	condor_rm 12.3 14

Remove your held jobs:

	condor_rm -constraint 'JobStatus == 5'

# DIFFERENCES FROM HTCONDOR

*-totals* comes last. A warning counts the selected jobs that belong to others.

These are refused: *-debug*, *-held*, *-long*, *-transfer*.

# SEE ALSO

*condor_q*(1), *condor_history*(1)
