condor_drain(1)

# NAME

condor_drain - empty a machine, and keep it so

# SYNOPSIS

*condor_drain* [_OPTION_]... _MACHINE_...

*condor_drain* *-cancel* [*-request-id* _ID_] _MACHINE_...

# DESCRIPTION

Evicts the jobs of each _MACHINE_, which takes no more. A slot's name stands for
its whole machine. The command returns when the drain has begun. It is over when
*condor_status*(1) shows the slots as Drained and Idle, and it holds until it is
cancelled or the startd restarts.

It needs *ADMINISTRATOR* access: on this host for this host, and at the
collector for any other.

# OPTIONS

*-graceful*
	Let all jobs run until the longest retirement time among them is used up, and
	give them their vacate time. This is the default.

*-quick*
	Give them only their vacate time.

*-fast*
	Kill them at once.

*-reason* _TEXT_
	Show this as *DrainReason*, and in the evicted jobs' logs.

*-resume-on-completion*
	Take jobs again once the machine is empty.

*-reconfig-on-completion*
	The same, after the startd has read its configuration again.

*-restart-on-completion*
	Restart the startd once the machine is empty, as for new slot types.

*-check* _EXPRESSION_
	Do nothing, and fail, unless this is true of every slot.

*-start* _EXPRESSION_
	During a graceful drain, take jobs for which this is true. They are evicted
	when the last of the others has gone.

*-cancel*
	End the drain. Jobs that are retiring for it run on. A machine that is set
	aside as broken takes jobs again too.

*-request-id* _ID_
	With *-cancel*: fail unless the drain has this *DrainingRequestId*.

*-verbose*
	Print the new drain's id.

*-name* _MACHINE_, *-addr* _ADDRESS_, *-all*, *-constraint* _EXPRESSION_, *-pool* _HOST_[:_PORT_]
	Choose machines as for *condor_vacate*(1).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every startd has the order.

*1*
	One is unknown, is being drained already, could not be reached or refused, or
	the command line is wrong.

# EXAMPLES

	condor_drain -reason 'new kernel' node12

	condor_drain -cancel node12

# DIFFERENCES FROM HTCONDOR

It takes several machines, and looks them up in the collector, not in the DNS.
*-exit-on-completion* and *-debug* are refused.

# SEE ALSO

*condor_vacate*(1), *condor_who*(1), *condor_status*(1)
