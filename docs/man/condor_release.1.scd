condor_release(1)

# NAME

condor_release - let held jobs run

# SYNOPSIS

*condor_release* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Makes held jobs idle again. Their hold is remembered as LastHoldReason.

# OPTIONS

*-all*, *-constraint* _EXPRESSION_, *-totals*
	Select jobs and count outcomes, as in *condor_rm*(1).

*-reason* _TEXT_
	Record this, and your name, as the reason.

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

	condor_release -constraint 'HoldReasonCode == 7'

# DIFFERENCES FROM HTCONDOR

It fails for a cluster or a user with no job to act on.

These are refused: *-debug*, *-held*, *-long*.

# SEE ALSO

*condor_hold*(1), *condor_qedit*(1), *condor_q*(1), *condor_why*(1)
