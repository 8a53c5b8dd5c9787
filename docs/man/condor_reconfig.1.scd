condor_reconfig(1)

# NAME

condor_reconfig - have the daemons take a changed configuration

# SYNOPSIS

*condor_reconfig* [_OPTION_]... [_HOST_]...

# DESCRIPTION

Has the master of each _HOST_, by default this one, and all its daemons read
their configuration again, and returns when they have. No job is disturbed.

Every daemon checks the new configuration before any takes it. An error is
printed with its file and line, and the old configuration stays in force.
Warnings go to standard error. Among them is each changed knob that takes a stop
and a start, such as *NUM_CPUS* or *SLOT_TYPE_1*; it keeps its old value.

It needs *ADMINISTRATOR* access: on this host for this host, and at the
collector for any other, since the order goes by way of the collector.

# OPTIONS

*-name* _HOST_
	The same as the operand _HOST_.

*-addr* _ADDRESS_
	The master that listens at _<IP:PORT>_.

*-all*
	Every master of the pool.

*-constraint* _EXPRESSION_
	The masters for whose ads _EXPRESSION_ is true.

*-pool* _HOST_[:_PORT_]
	Find the masters in this collector.

*-daemon* _NAME_, *-subsystem* _NAME_
	Only the collector, negotiator, schedd or startd; *master* means all.
	*-startd* and its kin say the same.

*-full*
	Changes nothing: every reconfiguration is a full one.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every daemon has the new configuration.

*1*
	The configuration has an error, a host could not be reached or refused, or
	the command line is wrong. The other hosts have been served.

# EXAMPLES

	condor_reconfig

	condor_reconfig -all -daemon startd

# DIFFERENCES FROM HTCONDOR

It waits, and reports errors and warnings. A bad file stops no daemon. *-debug*
is refused.

# SEE ALSO

*condor_config_val*(1), *condor_master*(8)
