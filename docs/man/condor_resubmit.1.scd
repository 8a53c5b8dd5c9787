condor_resubmit(1)

# NAME

condor_resubmit - queue the failed jobs of a cluster again

# SYNOPSIS

*condor_resubmit* [_OPTION_]... _CLUSTER_[._PROC_] [_NAME_=_VALUE_]...

# DESCRIPTION

Queues those jobs of a cluster that failed again, as one new cluster: all of
them or none. Each is as it was submitted, with its own arguments and files and
with any change by *condor_qedit*. The submit file is not needed.

A job has failed if it exited with a status other than its *success_exit_code*
(0), died of a signal, was held by anything but a user, or was removed by
policy with no reason of its own. One that is still held is removed.

A job that was queued again is judged by its latest attempt, so the same command
can be repeated until all have succeeded, and queues no job that waits or runs.
ResubmitClusterId and ResubmitProcId name the first attempt.

Each _NAME_=_VALUE_ is a submit command, or *+*_Attribute_. It replaces the
job's value, but *environment* and *requirements* add to it; *+Requirements*
replaces. In a value, $(Process) is the number of the first attempt, $(Cluster)
the new cluster, and $(MY._Attribute_) the job's attribute. The variables of
the submit file are gone.

# OPTIONS

*-append* _LINE_
	The same as _NAME_=_VALUE_.

*-constraint* _EXPRESSION_
	Take only the failed jobs that satisfy this.

*-removed*
	Take every removed job too.

*-dry-run*
	List the jobs and why they failed, and queue nothing.

*-terse*
	Print only the range of the new job ids.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The failed jobs were queued or listed, or none has failed.

*1*
	Nothing was queued: the cluster is unknown or another user's, an edit is
	wrong, or its jobs are a DAG's nodes or had their files spooled.

# EXAMPLES

	condor_resubmit -dry-run 12

	condor_resubmit 12 request_memory=8G 'error=retry.$(Process).err'

	condor_resubmit 12 -constraint 'ExitCode == 3' 'arguments=$(MY.Args) --safe'

# DIFFERENCES FROM HTCONDOR

HTCondor has no such command.

These are refused: *-debug*.

# SEE ALSO

*condor_submit*(1), *condor_history*(1), *condor_release*(1)
