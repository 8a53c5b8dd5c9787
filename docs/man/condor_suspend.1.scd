condor_suspend(1)

# NAME

condor_suspend - pause running jobs

# SYNOPSIS

*condor_suspend* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Stops all the processes of running jobs until *condor_continue*(1). The jobs keep
their slots, memory and scratch folders, and their time limits go on counting.

It returns once the order is on disk. A job shows as *S*, and its log gets event
010, when its processes have stopped. One that is still fetching its inputs stops
as soon as it starts. To hold, vacate or remove a job ends its suspension.

# OPTIONS

*-all*, *-constraint* _EXPRESSION_, *-totals*
	Select jobs and count outcomes, as in *condor_rm*(1).

*-reason* _TEXT_
	Record this, and your name, as the job's *SuspendReason*.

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

	condor_suspend 12.3

# DIFFERENCES FROM HTCONDOR

It fails for a cluster or a user with no job to act on, and for scheduler and
local jobs.

These are refused: *-debug*, *-held*, *-long*.

# SEE ALSO

*condor_continue*(1), *condor_hold*(1), *condor_vacate_job*(1)
