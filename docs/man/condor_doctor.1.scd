condor_doctor(1)

# NAME

condor_doctor - check a host, and say how to mend what is wrong

# SYNOPSIS

*condor_doctor*

# DESCRIPTION

Checks this host, whether or not its daemons are running, and changes nothing.
Run it as whoever starts the pool, which for a system pool is root. Each finding
is a line that starts with *ok*, *WARNING* or *ERROR*, and a remedy may follow.

*configuration*
	Its files can be read and trusted, and have no bad or misspelt knob.

*folders*
	*LOG*, *SPOOL*, *EXECUTE*, *RUN* and *LOCK* have the right owners and modes,
	or can be made. The first three have 256 MiB free.

*secrets*
	The signing keys and the daemons' tokens are the daemons' alone, and the host
	has what its role needs.

*accounts*
	Each of *SLOT_ACCOUNTS* exists, and may run jobs.

*daemons*
	The master and every daemon of *DAEMON_LIST* are running.

*port*
	The host's TCP port is free, or is the master's. It cannot tell whether a
	firewall lets others in; run it on one of those hosts for that.

*manager*
	The collector answers and accepts your credentials, and its clock is within
	30 seconds of this host's.

*clock*
	The kernel's clock is kept synchronised. A personal pool need not have that.

*cgroups*
	The startd can put jobs in cgroups, and limit their memory.

It waits up to 10 seconds for each daemon.

# EXIT STATUS

*0*
	There are no errors. There may be warnings.

*1*
	There is an error.

# SEE ALSO

*condor_config_val*(1), *condor_fetchlog*(1), *condor_ping*(1)
