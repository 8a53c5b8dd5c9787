condor_hold(1)

# NAME

condor_hold - keep jobs from running

# SYNOPSIS

*condor_hold* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Puts jobs on hold until *condor_release*(1). A running job is stopped, and will
start afresh.

# OPTIONS

*-all*, *-constraint* _EXPRESSION_, *-totals*
	Select jobs and count outcomes, as in *condor_rm*(1).

*-reason* _TEXT_
	Record this, and your name, as the reason.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-addr* _ADDRESS_
	Act at the schedd with this address.

*-subcode* _NUMBER_
	Record this as HoldReasonSubCode.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	It acted on a job for each cluster, user and constraint, and on at least one
	of the jobs named by id.

*1*
	Otherwise.

# EXAMPLES

	condor_hold -reason 'wrong input' 12

# DIFFERENCES FROM HTCONDOR

It fails for a cluster or a user with no job to act on.

These are refused: *-debug*, *-held*, *-long*.

# SEE ALSO

*condor_release*(1), *condor_rm*(1), *condor_q*(1)
