condor_watch_q(1)

# NAME

condor_watch_q - show the progress of jobs as it happens

# SYNOPSIS

*condor_watch_q* [_OPTION_]... [_CLUSTER_]...

# DESCRIPTION

Shows a row for each batch of your jobs, with its counts, its rate, the time left
and a bar. Jobs that are submitted later join them. The schedd pushes each change,
so the jobs need no log. While the schedd is away the last line says so, and what
happened meanwhile is counted when it is back.

On a terminal the table is drawn in place, and stays when the command ends. In a
pipe, under *NO_COLOR* or with *TERM=dumb*, it has no colour and is printed anew
when a count changes, after a line "...".

[[ *Column*
:[ *In a bar*
:[ *Jobs*
|  DONE
:  #, green
:  completed with their *success_exit_code*
|  FAIL
:  !, red
:  completed with another code, or by a signal
|  RM, SKIP
:  !, magenta
:  removed; nodes of a DAG that will not run
|  HELD, SUSP
:  !, yellow
:  held; suspended
|  XFER
:  >, blue
:  transferring files
|  RUN
:  =, cyan
:  running
|  IDLE, WAIT
:  -, grey
:  idle; yet to be queued by a factory or a DAG

A DAG counts as its nodes, as its manager reports them each second. A sub-DAG is
a node, and its own nodes are added.

RATE is that of completions, over at least the last 20 seconds and 20 jobs. LEFT
is the time that the jobs which are not held would take at that rate.

# OPTIONS

An option with several values takes all up to the next option. Each *-no-* option
has an opposite without that, and *-abbreviate* and *-decay-start-at-read* have one
with it.

*-users* _USER_...
	Follow the jobs of these users, and not your own.

*-clusters* _CLUSTER_...
	Follow these clusters or DAGs, even if they have left the queue. A _CLUSTER_
	alone does the same.

*-batches* _NAME_...
	Follow the jobs with these batch names.

*-files* _LOG_...
	Follow the jobs in these logs, which may be HTCondor's. No schedd is asked,
	unless *-users* or *-batches* is given too. Clusters narrow the logs. A log has
	no batch names, and any exit code but 0 counts as a failure.

*-larger-than* _CLUSTER_
	Leave out the clusters before this.

*-schedd* _NAME_, *-name* _NAME_
	Ask the schedd with this name.

*-collector* _HOST_[:_PORT_], *-pool* _HOST_[:_PORT_]
	Look that name up at this central manager.

*-wait*
	Exit when all the jobs have ended, with their status. A held job has not ended.

*-exit* _WHICH_,_STATE_[,_STATUS_]
	Exit with _STATUS_, or 0, when *all*, *any* or *none* of the jobs are *active*,
	*done*, *idle*, *held*, *running*, *failed* or *removed*. A job that has failed
	is *done* too; one that was removed is not. It may be repeated, and the first
	that holds wins. A state that passes within a tenth of a second may go unseen.

*-no-exit-on-key-press*
	Go on when a key is pressed, as with *-wait*.

*-interval* _SECONDS_
	Draw this often, and not twice a second.

*-groupby* *batch*|*log*|*cluster*
	What to have a row for.

*-no-display-exited*
	Drop a row some time after its jobs have ended.

*-exited-row-decay* _TIME_
	That time: a number and one of *s*, *m*, *h*, *d*, *w*, *M* and *y*. It is a
	week by default, and a number alone is weeks.

*-decay-start-at-read*
	Count it from when the end is first seen.

*-no-table*, *-no-row-progress*, *-no-progress*, *-no-summary*, *-no-updated-at*
	Leave out the rows, their bars, the bar of all the jobs, the totals or the time.

*-summary-type* *totals*|*percentages*
	What the line of totals shows.

*-abbreviate*
	Shorten each folder in a log's path to a letter.

*-no-color*, *-no-refresh*
	On a terminal, use no colour; print each change below the last.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

With *-wait*: 0 if every job succeeded. Otherwise the exit code of the first
failure in the first cluster that has one, or 128 and its signal; or 1 if jobs were
removed, or the history no longer has them. A DAG's status is its manager's.
Ctrl-C ends the command by its signal, and leaves the jobs alone.

Without it: that of an *-exit* condition, or 0 after a key or Ctrl-C, or if there
are no jobs.

Any error gives 1.

# EXAMPLES

	condor_watch_q

	condor_watch_q -wait 12 -exit any,held,99 && ./summarise

	condor_watch_q -files job.log -exit all,done

# DIFFERENCES FROM HTCONDOR

It hears from the schedd, and reads logs only for *-files*. Failed jobs are counted
apart. *-wait*, the rate, the time left and the states *running*, *failed* and
*removed* are Kuntur's own. A row names its clusters, and not its jobs. A cluster
is named and selected by its first job in the queue.

These are refused: *-debug*.

# SEE ALSO

*condor_q*(1), *condor_wait*(1), *condor_run*(1)
