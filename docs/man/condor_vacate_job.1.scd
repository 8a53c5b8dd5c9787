condor_vacate_job(1)

# NAME

condor_vacate_job - stop running jobs so that they run again

# SYNOPSIS

*condor_vacate_job* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Sends running jobs their soft signal, and kills them when their time to exit is
up. They stay in the queue, and start afresh.

# OPTIONS

*-all*, *-constraint* _EXPRESSION_, *-totals*
	Select jobs and count outcomes, as in *condor_rm*(1).

*-reason* _TEXT_
	Record this, and your name, as the reason.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-addr* _ADDRESS_
	Act at the schedd with this address.

*-fast*
	Kill them at once.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	It acted on a job for each cluster, user and constraint, and on at least one
	of the jobs named by id.

*1*
	Otherwise.

# EXAMPLES

	condor_vacate_job 12.3

# DIFFERENCES FROM HTCONDOR

It fails for a cluster or a user with no job to act on.

These are refused: *-debug*, *-held*, *-long*.

# SEE ALSO

*condor_hold*(1), *condor_rm*(1)
