condor_fetchlog(1)

# NAME

condor_fetchlog - print a daemon's log from any host of the pool

# SYNOPSIS

*condor_fetchlog* [*-pool* _HOST_[:_PORT_]] [_HOST_] _DAEMON_[*.old*[._N_]]

# DESCRIPTION

Prints the log of _DAEMON_ on _HOST_, by default this one. _DAEMON_ is *MASTER*,
*COLLECTOR*, *NEGOTIATOR*, *SCHEDD*, *SHADOW*, *STARTD* or *STARTER*, in any
case. With *.old* it is the file that was rotated last, and with *.old.2* the
one before.

The host's master serves it, so the daemon need not be running. The request goes
by way of the collector, and so reaches hosts that take no connections.

It needs *ADMINISTRATOR* access: on this host for this host, and at the
collector for any other.

# OPTIONS

*-pool* _HOST_[:_PORT_]
	Find the host in this collector.

*-master*, *-collector*, *-negotiator*, *-schedd*, *-startd*
	Change nothing, since the master serves every log.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The log was printed.

*1*
	There is no such host or log, the request was refused, or the log was
	rotated while it was being read.

# EXAMPLES

	condor_fetchlog node7 STARTD | tail

	condor_fetchlog ap1.example.org SCHEDD.old

# DIFFERENCES FROM HTCONDOR

All slots share one *STARTER* log, so there is no *.slot1*. *HISTORY* is not a
log here; use *condor_history -name*.

# SEE ALSO

*condor_doctor*(1), *condor_master*(8)
