condor_prio(1)

# NAME

condor_prio - change the order of one's own jobs

# SYNOPSIS

*condor_prio* {*-p* _PRIORITY_ | +_N_ | -_N_} [_OPTION_]... [_CLUSTER_[._PROC_] | _USER_]...

# DESCRIPTION

Sets JobPrio, or adds to it. Among one user's jobs the highest runs first. It
makes no difference between users.

# OPTIONS

*-p* _PRIORITY_
	Set this priority, a whole number of 32 bits.

*-all*
	Change all of your jobs, or everyone's if you are a queue super user.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	At least one job was changed.

*1*
	Otherwise.

# EXAMPLES

	condor_prio +10 12.3

# DIFFERENCES FROM HTCONDOR

It fails if no job fits.

These are refused: *-debug*.

# SEE ALSO

*condor_q*(1), *condor_qedit*(1)
