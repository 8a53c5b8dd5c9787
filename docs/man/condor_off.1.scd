condor_off(1)

# NAME

condor_off - stop a host's daemons

# SYNOPSIS

*condor_off* [_OPTION_]... [_HOST_]...

# DESCRIPTION

Stops every daemon of a host but its master, which keeps them off until
*condor_on*(1) or its own next start. It needs *ADMINISTRATOR* access.

The startd stops first and the schedd next, so that the end of every run is
recorded. Queued jobs are kept, and evicted ones run again. The jobs of a schedd
that stops alone run on in their slots for as long as their lease lasts; its
scheduler and local jobs are evicted.

With no host named it acts on this one and, but for *-peaceful* and *-drain*,
returns when the daemons are gone. Otherwise it returns when each master has the
order. An order for a daemon that is stopping already can only hasten that.

# OPTIONS

*-daemon* _NAME_, *-subsystem* _NAME_
	Only that daemon: *collector*, *negotiator*, *schedd* or *startd*. The name
	also works as an option, as in *-startd*.

*-master*
	Stop the master too, after the others.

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
	One is unknown, could not be reached or refused,
	or the command line is wrong.

# EXAMPLES

	condor_off -daemon negotiator

	condor_off -peaceful -startd node12 node13

	condor_off -master

# DIFFERENCES FROM HTCONDOR

It waits for the end on this host, and learns whether a master has refused.

These are refused: *-annex*, *-check*, *-debug*, *-exec*, *-reason*,
*-request-id*, *-start*.

# SEE ALSO

*condor_on*(1), *condor_restart*(1), *condor_drain*(1), *condor_master*(8)
