condor_pilot(1)

# NAME

condor_pilot - lend this machine to a pool, without root

# SYNOPSIS

*condor_pilot* [_OPTION_]... _TOKEN-FILE_

# DESCRIPTION

Joins the pool that the token names, as a new execute point, and runs jobs in
the caller's account, one user's at a time. Those jobs can read and write
whatever that account can. The token comes from *condor_token_create -join
execute*, and its file is left as it is.

The pilot stays in front. It leaves when it has been idle, when its time is
nearly up, or on SIGTERM, SIGINT or SIGHUP, and then removes its folder. Jobs
that it cannot finish go back to their queues.

In a Slurm job it offers that job's cores and memory, and its time is that
job's. Elsewhere it offers the whole machine.

# OPTIONS

*-cpus* _COUNT_, *-memory* _MB_
	Offer that much.

*-idle* _SECONDS_
	Leave after that long without a claim. The default is 600, and 0 is never.

*-lifetime* _SECONDS_
	Be gone after that long, if that is sooner than the Slurm job's end.

*-notice* _SECONDS_
	Give jobs that long to stop before the end. The default is 120.

*-dir* _FOLDER_
	Work in a new folder there, in place of *$TMPDIR* or _/tmp_.

*-config* _FILE_
	Add these settings, which replace the pilot's own.

*-logs* _FOLDER_
	At the end, copy the daemons' logs to a folder there, named as the pilot is.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	It has joined and left.

*1*
	It could not join or start.

# EXAMPLES

Lend four cores of a workstation for the night:

	condor_pilot -cpus 4 -idle 0 -lifetime 36000 pool.token

# DIFFERENCES FROM HTCONDOR

HTCondor has no such command. It calls pilots glideins.

# SEE ALSO

*condor_pilot_slurm*(1), *condor_join*(1), *condor_token_create*(1)
