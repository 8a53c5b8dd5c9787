condor_off(1)

# NAME

condor_off - stop this host's daemons

# SYNOPSIS

*condor_off* *-master* [*-graceful* | *-fast*]

# DESCRIPTION

Stops the master of this host with all its daemons, and returns when they are
gone. Queued jobs are kept, and those that were running here run again after the
next start. It needs *ADMINISTRATOR* access.

# OPTIONS

*-master*
	Stop the master and every daemon. It is required.

*-daemon* master, *-subsystem* master
	The same.

*-graceful*
	Send running jobs their soft signal, and give them time to exit. This is the
	default.

*-fast*
	Kill running jobs at once.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The daemons have stopped.

*1*
	The master could not be reached or refused, or the command line is wrong.

# EXAMPLES

	condor_off -master

# DIFFERENCES FROM HTCONDOR

It waits for the end. It cannot stop one daemon alone or another host's, and has
no *-peaceful* or *-drain*; those options are refused by name.

# SEE ALSO

*condor_master*(8)
