condor_qedit(1)

# NAME

condor_qedit - change attributes of queued jobs

# SYNOPSIS

*condor_qedit* [_OPTION_]... [_CLUSTER_[._PROC_]... | _USER_] {_NAME_ _VALUE_ | _NAME_=_VALUE_}...

# DESCRIPTION

Sets each attribute to a ClassAd expression, so a string needs quotes that get
past the shell. Policy and matching see the change at once, and a running job at
its next start. A job's owner, id, status, universe, lease and run times
cannot be changed.

# OPTIONS

*-constraint* _EXPRESSION_
	Edit only the jobs that satisfy this.

*-owner* _USER_
	Edit only this user's jobs.

*-jobids* _ID_,...
	Edit these jobs and clusters.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	At least one job was changed. A warning counts any that were not.

*1*
	Otherwise.

# EXAMPLES

	condor_qedit 12 RequestMemory 4096

	condor_qedit -constraint 'JobStatus == 5' Note '"try again"'

# DIFFERENCES FROM HTCONDOR

Each job gets all the changes or none, but many jobs are changed in several
commits. A change to a whole cluster is stored in each of its jobs.

These are refused: *-debug*, *-dry-run*, *-edits*, *-forward*.

# SEE ALSO

*condor_q*(1), *condor_prio*(1), *condor_release*(1)
