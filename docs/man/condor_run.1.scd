condor_run(1)

# NAME

condor_run - run a command on the pool as if it were run here

# SYNOPSIS

*condor_run* [_OPTION_]... -- _COMMAND_ [_ARGUMENT_]...

*condor_run* [_OPTION_]... '_SHELL LINE_'

# DESCRIPTION

Queues a job for the command at this host's schedd, passes on its standard output
and error as they come, and ends as it did: with its exit status, or by its signal.

_COMMAND_ is looked for on *PATH* here. Its arguments arrive byte for byte, and no
shell reads them. The two dashes can be left out if it has arguments. It runs in the
working folder, on a machine with this host's *FileSystemDomain*. It has this
environment, but for *TMPDIR*, *TMP* and *TEMP*, which name its scratch folder.

Ctrl-C, SIGTERM, SIGHUP, SIGQUIT or a write to a closed pipe removes the job. The
command gets SIGTERM, and SIGKILL ten seconds later, and *condor_run* then ends by
the signal that it got. A second signal ends it at once. Then, or if it is killed,
a process that it leaves for the purpose removes the job and its files.

A job that has been idle for three seconds, and is not about to start, is explained on
standard error, and again when the cause changes. One that a person holds before it starts is waited for. Any
other hold is explained, and the job is removed. A command that is evicted is not
run twice. A restart of the schedd does no harm.

## Standard input

A pipe or a file is read to its end before the job is queued, and may have 1 GiB. A
file's position is left as it was. A terminal is not read: the command finds its
input empty. For a pipe that stays open, give *-no-stdin*.

## Standard output and error

They are kept apart, so their order among each other is lost. A line after a pause
may take a second. They pass through a folder in *TMPDIR*, or in _/tmp_.

To the command they are files in its scratch folder, and count as its use of the disk.
It is never slowed by a slow reader. Opening one anew, as *echo >/dev/stderr* does,
empties it, and what had yet to be sent is lost: write *>&2*.

## Without a shared file system

With *-sandbox* or *-send*, the command runs in a folder of its own on any machine.
One that is named by a relative path, such as _./fit_, is sent along; any other has
to be where it is here. Files that it makes or changes at the top of that folder come
back to the working folder.

## A shell line

A single word with no dashes before it is HTCondor's form. *SHELL*, or else _/bin/sh_,
runs it. It reads no input, its output appears when it has ended, and it is run again
after an eviction.

# OPTIONS

*-cpus* _COUNT_, *-memory* _SIZE_, *-disk* _SIZE_, *-gpus* _COUNT_
	As *request_cpus* and its kin: a size such as 4GB, or else MB of memory and KB
	of disk.

*-sandbox*
	Run in an empty folder, on any machine.

*-send* _FILE_
	The same, with this file or folder in it, at the same relative path. It may be
	repeated.

*-no-stdin*
	Do not read standard input.

*-append* _LINE_
	Add this submit command. It is *-a* for short.

*-universe* _NAME_
	Run in the *vanilla*, *local* or *scheduler* universe. It is *-u* for short.

*-getenv*
	Fail if the site forbids passing the environment (*SUBMIT_ALLOW_GETENV*).
	Otherwise that gives a warning, and only what a *getenv* line names is passed.

*-help*, *-version*
	Print the options, or the version.

# ENVIRONMENT

*CONDOR_REQUIREMENTS*, *CONDOR_ARCH*, *CONDOR_OPSYS*
	An expression that the machine has to satisfy, and its *Arch* and *OpSys*.

# EXIT STATUS

The command's own, or else:

*125*
	The job could not be queued, or was held, evicted or removed.

*126*, *127*
	The command cannot be executed, or was not found.

# EXAMPLES

	condor_run -cpus 8 -memory 16GB -- make -j8

	zcat reads.gz | condor_run -- sort -k2 | head

	condor_run -send data.csv -- ./fit data.csv

	condor_run "myprog < input.data"

# DIFFERENCES FROM HTCONDOR

Only the shell line is HTCondor's. No file is made in the working folder, and the
failures of *condor_run* itself give 125, not an errno.

# SEE ALSO

*condor_submit*(1), *condor_watch_q*(1), *condor_why*(1)
