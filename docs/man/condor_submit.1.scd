condor_submit(1)

# NAME

condor_submit - queue the jobs that a submit file describes

# SYNOPSIS

*condor_submit* [_OPTION_]... [_NAME_=_VALUE_]... [_FILE_] [*-queue* _STATEMENT_]

# DESCRIPTION

Reads _FILE_ and queues its jobs as one cluster: all of them, or none. When it
returns with success, they are on the schedd's disk and in their log. The page
"Submit files" of Kuntur's manual has the language.

With no _FILE_ it reads standard input, unless *-queue* and a _NAME_=_VALUE_ or
*-append* say it all. A _FILE_ of *-* is standard input too, and implies
*-verbose* unless *-terse* is given. Each _NAME_=_VALUE_ is read as a line
before the file's first.

Standard output is "Submitting job(s)" with a dot for each job, and then
"2 job(s) submitted to cluster 7." Warnings and errors go to standard error, and
so does the progress of a large submit or of *-spool*, if that is a terminal and
*NO_COLOR* is not set.

# OPTIONS

Each takes one dash or two, and may be cut short.

*-append* _LINE_
	Read _LINE_ just before each queue statement. A _LINE_ that is a queue
	statement does what *-queue* does.

*-queue* _STATEMENT_
	The queue statement, for a file that has none: all the words up to the next
	option.

*-batch-name* _NAME_, *-batch-id* _ID_
	Set the name under which *condor_q* groups the jobs, or JobBatchId.

*-file* _FILE_
	Another way to name the submit file.

*-terse*
	Print only the range of job ids, as "7.0 - 7.1".

*-verbose*
	Print each job's ad.

*-dry-run* _FILE_
	Queue nothing, and write the ads to _FILE_, where *-* is standard output: the
	cluster's, then what differs in each job. It needs no pool, and the cluster
	is 1.

*-dump* _FILE_
	The same, with each job's whole ad.

*-maxjobs* _COUNT_
	Queue nothing if there are more jobs than that. 0 is no limit.

*-factory*
	Have the jobs enter the queue as the site's limits leave room for them, as
	*max_materialize* and *max_idle* do with limits of your own.

*-single-cluster*
	Make one cluster, as every submit does.

*-disable*
	Do not check the input, output and log files.

*-allow-crlf-script*
	Only warn of a script whose #! line ends in CRLF.

*-unused*
	Do not warn of macros that nothing uses; or do, if the knob
	WARN_ON_UNUSED_SUBMIT_FILE_MACROS is false.

*-name* _SCHEDD_, *-pool* _HOST_[:_PORT_], *-address* _ADDRESS_
	Submit to another schedd: by its name, perhaps in another pool, or by its
	address. It has to see the same files, unless *-spool* is given.

*-spool*
	Send a copy of the jobs' inputs to the schedd, which also keeps their outputs
	and events until *condor_transfer_data*(1) fetches them.

*-remote* _SCHEDD_
	Both *-name* and *-spool*.

*-interactive*
	Queue only the first job, wait for it to start, and run a shell in its
	program's place, as *condor_ssh_to_job*(1) does. No file is needed. The job ends
	with its last session, and the exit status is the shell's. The files named by
	*output* and *error* are left alone.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The jobs are queued, or the file asks for none, which gets a warning.

*1*
	Nothing is queued: the file or the command line is wrong, or the schedd
	refused or cannot be reached. Only if the schedd is lost at the very end, or
	standard output cannot be written, may the jobs be there: ask *condor_q*.

# EXAMPLES

Queue a file's jobs with more memory than it asks for:

	condor_submit -append 'request_memory = 8GB' job.sub

Run a program on each data file, with no submit file:

	condor_submit executable=count.sh 'arguments=$(Item)' -queue in \*.dat

See what a file means:

	condor_submit -dry-run - job.sub

# DIFFERENCES FROM HTCONDOR

*-interactive* does not forward X11. *-password*, *-debug* and *-capabilities*
are refused. A submit command that Kuntur does not act on is
named in a warning, or refused; the page "What Kuntur lacks" lists them.

Nothing is printed on standard output, and no file is written, until the submit
has succeeded. A terminal gets at most 1,000 dots.

# SEE ALSO

*condor_q*(1), *condor_rm*(1), *condor_wait*(1), *condor_history*(1)
