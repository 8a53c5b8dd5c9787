condor_wait(1)

# NAME

condor_wait - wait until the jobs in a job log have ended

# SYNOPSIS

*condor_wait* [_OPTION_]... _LOG_ [_CLUSTER_[._PROC_]]

# DESCRIPTION

Reads _LOG_, the file that a submit file names with *log*, and returns once
every job in it, or the given job or cluster, has completed or been removed. A
held job has not ended. How a job ended makes no difference to the exit status.

The log may be text, XML or JSON. It needs no daemon and no configuration.
It wakes as soon as the log grows, and
also looks once a second, for logs that another host writes over NFS. It follows
a log that is emptied or replaced. Text that is not an event is passed over,
with a warning that gives its line.

If standard error is a terminal, a line there shows how many jobs have ended,
their rate and the time left. *NO_COLOR* turns it off, and so do *-status*,
*-debug* and *-echo*.

# OPTIONS

*-wait* _SECONDS_
	Give up after that long, printing "Time expired." With 0, read the log once.

*-num* _COUNT_
	Wait for only that many jobs to end.

*-event-id*[:_COUNT_] _NUMBER_
	Wait for one event of that kind instead, or for _COUNT_ of them.

*-allevents*
	Read to the end of the log, whether or not its jobs have ended, and succeed.
	With *-wait*, go on reading until the time expires. Not with *-num*.

*-status*
	Print a line when a job is submitted, starts, completes or is removed.

*-debug*
	Print those lines on standard error.

*-echo*[:_STYLE_[,_STYLE_]...]
	Print the jobs' events as the log has them or, with a style, converted: to
	*XML*, *JSON* or else text, with times in *UTC*, to the millisecond
	(*SUB_SECOND*), and with the year (*ISO_DATE*) or without (*LEGACY*).

*-log* _LOG_
	Another way to name the log.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	What was waited for has happened.

*1*
	The time expired, the log cannot be read or does not mention the job, or the
	command line is wrong.

# EXAMPLES

Wait for all jobs, but no longer than an hour:

	condor_wait -wait 3600 job.log

Wait until job 40.1 starts:

	condor_wait -event-id 1 job.log 40.1

Print what has happened to cluster 40 so far:

	condor_wait -allevents -echo job.log 40

# DIFFERENCES FROM HTCONDOR

HTCondor's program succeeds for a log that does not mention the job, and under
*-wait 0* for jobs that have not ended. Here both fail.

A job that starts is waited for even if the log lacks its submit event.

*-echo* does not read *DEFAULT_USERLOG_FORMAT_OPTIONS*.

# SEE ALSO

*condor_submit*(1), *condor_q*(1), *condor_history*(1)
