condor_on(1)

# NAME

condor_on - start a host's daemons

# SYNOPSIS

*condor_on* [_OPTION_]... [_HOST_]...

# DESCRIPTION

Has a running master start those daemons of its *DAEMON_LIST* that are off, or
that wait to be restarted. One that is still stopping starts when it has
stopped. Nothing is started if the configuration has errors. It needs
*ADMINISTRATOR* access.

With no host named it acts on this one, and returns when the daemons have
started. Otherwise it returns when each master has the order.

# OPTIONS

*-daemon* _NAME_, *-subsystem* _NAME_
	Only that daemon: *collector*, *negotiator*, *schedd* or *startd*. The name
	also works as an option, as in *-startd*.

*-master*
	All of them, as with no option. Only *condor_master*(8) starts a master.

*-name* _HOST_, _HOST_
	Act on that host's master, by way of the collector.

*-addr* _ADDRESS_
	Act on the master that listens at <_IP_:_PORT_>. It reaches a central manager
	whose collector is off.

*-all*
	Act on every host of the pool, the central manager last.

*-constraint* _EXPRESSION_
	Act on the hosts for whose master's ad this is true.

*-pool* _HOST_[:_PORT_]
	Find the hosts in that collector.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every host has taken the order.

*1*
	One is unknown, could not be reached or refused, a daemon could not start,
	or the command line is wrong.

# EXAMPLES

	condor_on -daemon negotiator

	condor_on -all

# DIFFERENCES FROM HTCONDOR

It waits for the start on this host, and says if that fails.

These are refused: *-debug*.

# SEE ALSO

*condor_off*(1), *condor_restart*(1), *condor_master*(8)
