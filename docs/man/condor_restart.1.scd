condor_restart(1)

# NAME

condor_restart - stop a host's daemons, and start them again

# SYNOPSIS

*condor_restart* [_OPTION_]... [_HOST_]...

# DESCRIPTION

Stops a host's daemons as *condor_off*(1) does, and then has the master execute
its program anew, under the same process id. That takes up a new release, and the
knobs that *condor_reconfig*(1) cannot change. Nothing is stopped if the
configuration has errors. It needs *ADMINISTRATOR* access.

With no host named it acts on this one and, but for *-peaceful* and *-drain*,
returns when the daemons run again. Otherwise it returns when each master has the
order.

# OPTIONS

*-daemon* _NAME_, *-subsystem* _NAME_
	Only that daemon: *collector*, *negotiator*, *schedd* or *startd*. The name
	also works as an option, as in *-startd*.

*-master*
	The master and all the others. This is the default.

*-graceful*
	A startd gives its jobs their retirement time, their soft signal and time to
	exit, within *SHUTDOWN_GRACEFUL_TIMEOUT*. This is the default.

*-fast*
	A startd kills its jobs at once.

*-peaceful*
	A startd or a schedd starts no more jobs, and waits for as long as those in
	slots take. The slots show *Draining*, and the schedd still takes submits.

*-force-graceful*
	Turn a peaceful stop into a graceful one, which *-graceful* does not.

*-drain*
	Like *-graceful*, but a startd stays in the pool as *condor_drain*(1) leaves
	it, and has no time limit.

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

	condor_restart -daemon schedd

	condor_restart -peaceful -all

# DIFFERENCES FROM HTCONDOR

It checks the configuration first, waits on this host, and says if the start
fails. With *-daemon* it also starts a daemon that is off. Scheduler and local
jobs run on through any restart but a fast one.

These are refused: *-annex*, *-check*, *-debug*, *-exec*, *-reason*,
*-request-id*, *-start*.

# SEE ALSO

*condor_off*(1), *condor_on*(1), *condor_reconfig*(1), *condor_master*(8)
