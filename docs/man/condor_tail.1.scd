condor_tail(1)

# NAME

condor_tail - show the end of a running job's output

# SYNOPSIS

*condor_tail* [_OPTION_]... _CLUSTER_[._PROC_] [_FILE_]...

# DESCRIPTION

Shows the last bytes of the job's standard output, as it is now on the execute
host. With files, it shows those in its place, one after the other. Each is named
relative to the folder that the job runs in, and has to be beneath that.

A cluster alone means its first job that is in the queue. Only the job's owner
may read its files.

# OPTIONS

*-follow*
	Go on showing all that is added, and exit when the run ends.

*-stderr*
	Show standard error, and not standard output.

*-no-stdout*
	Leave out standard output. *-stderr* and a file do that too.

*-maxbytes* _COUNT_
	Begin this many bytes before the end of each file, and not 1024.

*-auto-retry*
	Wait for the job to start and for its files to exist.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Ask the schedd with this name, at this central manager.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every file was shown.

*1*
	The job is not running or not yours, a file cannot be read, or the schedd has
	gone away.

# EXAMPLES

	condor_tail -auto-retry -follow 12.0

	condor_tail -maxbytes 100000 12.0 logs/train.log

# DIFFERENCES FROM HTCONDOR

A file need not be listed in *transfer_output_files*. *-maxbytes* limits only the
first look, so *-follow* leaves nothing out. A queue super user cannot read
others' jobs.

These are refused: *-debug*.

# SEE ALSO

*condor_q*(1), *condor_chirp*(1), *condor_ssh_to_job*(1)
