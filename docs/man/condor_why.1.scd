condor_why(1)

# NAME

condor_why - say why a job is idle, held, failed or slow

# SYNOPSIS

*condor_why* [_OPTION_]... _CLUSTER_[._PROC_] | _SLOT_ | _MACHINE_

# DESCRIPTION

Gives a verdict in a sentence, then the evidence, then what to do. It changes
nothing, and says so where it does not know. Jobs may be in the queue or in the
history.

For a *job* that waits, it names the condition, request, quota, limit or
reservation in the way, or whose turn it is. For one that is held or has failed,
it gives the cause, the end of its standard error and the command that mends it.
For one that runs or has ended, it says where the time went.

For a *cluster*, it groups the jobs by cause, finds those that were slower than
the others and what sets them apart, and compares requests with use.

For a *DAG*, named by DAGMan's cluster, it gives the failed nodes, and the
critical path with what that waited for.

For a *slot* or a *machine*, it says what runs there and why no more does.

A job's standard error is quoted only to its owner, on its access point, and is
read with the caller's own rights. Control characters in any text are written
out, as in \\x1b.

# OPTIONS

*-json*
	Answer as one JSON object. Scripts should go by each finding's *cause*,
	since the wording may change. The manual's page why.md has the fields.

*-width* _COLUMNS_
	Wrap sentences there, or with 0 nowhere. By default they are wrapped only
	on a terminal, where verdicts are also bold unless *NO_COLOR* is set.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Ask the schedd with this name, at this central manager.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	There is an answer, be it good news or bad.

*1*
	There is no such job or slot, or the daemon that knows it cannot be asked.

# EXAMPLES

	condor_why 12.0

	condor_why node7

	condor_why -json 12 | jq -r '.findings[] | select(.trouble) | .jobs[]'

# DIFFERENCES FROM HTCONDOR

HTCondor has no such command.

These are refused: *-debug*.

# SEE ALSO

*condor_q*(1), *condor_history*(1), *condor_resubmit*(1), *condor_doctor*(1)
