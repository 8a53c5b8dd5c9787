condor_master(8)

# NAME

condor_master - start a host's daemons and keep them running

# SYNOPSIS

*condor_master* [*-foreground* | *-background*] [*-pidfile* _FILE_]

# DESCRIPTION

Makes the pool's folders and, on a central manager, its signing key. Then it
starts the daemons of *DAEMON_LIST*, among *COLLECTOR*, *NEGOTIATOR*, *SCHEDD*
and *STARTD*, and goes to the background once all of them have started. If one
cannot, it prints why and stops the others.

Started by root it runs a system pool, unless *PERSONAL_POOL* is true. Started
by anyone else it runs a personal pool. With no configuration at all, that lives
in _~/.kuntur_ and listens on a free loopback port.

A daemon that dies is started again at once. If it keeps dying, the wait is
*MASTER_BACKOFF_CONSTANT* plus a rising power of *MASTER_BACKOFF_FACTOR*
seconds, up to *MASTER_BACKOFF_CEILING*. One that hangs for
*NOT_RESPONDING_TIMEOUT* seconds is killed first. Each daemon logs to its file in
*LOG*.

When the programs are replaced it restarts their daemons, as
*MASTER_NEW_BINARY_RESTART* says. By default that lets this host's jobs finish.

Under systemd it says when all the daemons have started, and feeds the unit's
watchdog. It stops by itself if the startd leaves the pool, as
*STARTD_NOCLAIM_SHUTDOWN* and *STARTD_DEADLINE* have it do.

# OPTIONS

*-foreground*, *-f*
	Stay in front, as a service manager wants.

*-background*, *-b*
	Go to the background. This is the default.

*-pidfile* _FILE_
	Write the master's process id there, and remove the file at the end.

*-help*, *-version*
	Print the options, or the version.

# SIGNALS

*SIGTERM*, *SIGINT*
	Stop gracefully: jobs running on this host get their soft signal and time to
	exit, for at most *SHUTDOWN_GRACEFUL_TIMEOUT*.

*SIGQUIT*
	Stop at once, killing the jobs that run on this host.

Either way no process is left, and every job stays in its queue to run again.

# EXIT STATUS

*0*
	The pool has started or, in front, has stopped as asked.

*1*
	It could not start.

*3*
	This pool is running already.

# EXAMPLES

Start a pool from a configuration of its own:

	CONDOR_CONFIG=$HOME/pool/condor_config condor_master

# DIFFERENCES FROM HTCONDOR

The other daemons cannot be run by hand, and are found beside the master. Any
other name in *DAEMON_LIST* is skipped with a warning. A bad value in the
configuration stops the start. SIGHUP to the master does what
*condor_reconfig*(1) does; the other daemons ignore it. In HTCondor an upgrade
evicts jobs by default, and a daemon may hang for an hour, not ten minutes.

# SEE ALSO

*condor_off*(1), *condor_on*(1), *condor_restart*(1), *condor_config_val*(1)
