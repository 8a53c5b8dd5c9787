condor_continue(1)

# NAME

condor_continue - let paused jobs go on

# SYNOPSIS

*condor_continue* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Takes back *condor_suspend*(1). The job's log gets event 011 when its processes
run again. A job that its machine's policy has suspended as well waits for that
policy too.

# OPTIONS

*-all*, *-constraint* _EXPRESSION_, *-totals*
	Select jobs and count outcomes, as in *condor_rm*(1).

*-reason* _TEXT_
	Record this, and your name, as the job's *ContinueReason*.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-addr* _ADDRESS_
	Act at the schedd with this address.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	It acted on a job for each cluster, user and constraint, and on at least one
	of the jobs named by id.

*1*
	Otherwise.

# EXAMPLES

	condor_continue 12.3

# DIFFERENCES FROM HTCONDOR

It fails for a cluster or a user with no job to act on, and for scheduler and
local jobs.

These are refused: *-debug*, *-held*, *-long*.

# SEE ALSO

*condor_suspend*(1), *condor_hold*(1), *condor_vacate_job*(1)
