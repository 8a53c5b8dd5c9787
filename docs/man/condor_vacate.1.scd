condor_vacate(1)

# NAME

condor_vacate - evict the jobs of machines or slots

# SYNOPSIS

*condor_vacate* [_OPTION_]... [_HOST_ | _SLOT_]...

# DESCRIPTION

Ends every claim on each _HOST_, by default this one, or on each _SLOT_ and the
dynamic slots within it. The jobs stay in their queues, and may start on the same
machine again at once; *condor_drain*(1) prevents that. It returns when the
startd has the order.

It needs *ADMINISTRATOR* access: on this host for this host, and at the
collector for any other.

# OPTIONS

*-graceful*
	Give jobs their retirement and vacate times. This is the default.

*-fast*
	Kill them at once.

*-name* _HOST_
	The same as the operand.

*-addr* _ADDRESS_
	The startd that listens at _<IP:PORT>_.

*-all*
	Every machine of the pool.

*-constraint* _EXPRESSION_
	The whole of each machine with a slot for which _EXPRESSION_ is true.

*-pool* _HOST_[:_PORT_]
	Find the machines in this collector.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every startd has the order.

*1*
	One is unknown, could not be reached or refused, or the command line is wrong.

# EXAMPLES

	condor_vacate node12 slot1_3@node14

# DIFFERENCES FROM HTCONDOR

A name is looked up in the collector, not in the DNS. *-debug* is refused.

# SEE ALSO

*condor_drain*(1), *condor_vacate_job*(1), *condor_who*(1)
