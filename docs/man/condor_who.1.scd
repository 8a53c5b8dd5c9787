condor_who(1)

# NAME

condor_who - show whose jobs run on this machine

# SYNOPSIS

*condor_who* [_OPTION_]...

# DESCRIPTION

Asks this host's startd, and prints a line for each running job: its owner, the
host that it came from, its slot, its id, how long it has run, its first process
and its command. The process is known from about a second into the run. With no
job it prints nothing.

# OPTIONS

*-jobs*
	Show the jobs' ads as the startd has them. It needs a form, such as *-long*.

*-startd*
	Show the startd's own ad, likewise.

*-address* _ADDRESS_
	Ask the startd that listens at _<IP:PORT>_.

*-help*, *-version*
	Print the options, or the version.

The options of *kuntur-queries*(7), such as *-constraint*, *-af*, *-long* and
*-json*, apply to the ads of the slots that have a job. Those also have
*JobPid*, *JobCmd* and *JobArguments*.

# EXIT STATUS

*0*
	The startd has answered.

*1*
	It could not be reached or refused, or the command line is wrong.

# EXAMPLES

	condor_who -af RemoteOwner JobId MemoryUsage

# DIFFERENCES FROM HTCONDOR

It finds the startd by the configuration alone. These are refused: *-allpids*,
*-daemons*, *-diagnostic*, *-logdir*, *-pid*, *-quickdaemons*, *-snapshot*,
*-statistics*, *-verbose*, *-wait-for-ready*.

# SEE ALSO

*condor_status*(1), *condor_vacate*(1)
