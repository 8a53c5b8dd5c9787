condor_plot(1)

# NAME

condor_plot - draw what the jobs of a cluster, a DAG or a log did

# SYNOPSIS

*condor_plot* [_OPTION_]... _CLUSTER_[._PROC_]...

*condor_plot* [_OPTION_]... _LOG_|_DAG_FILE_... [_CLUSTER_[._PROC_]]...

# DESCRIPTION

Draws three charts: each job's phases, grouped by host; how many jobs ran and
waited over time; and the spread of their run times, with the slowest hosts.
They come as text, as a web page or as an SVG picture. The page and the picture
are single files that load nothing, hold no script, and follow the reader's
choice of light or dark. Pointing at a bar shows its figures.

A cluster or a job is looked up in the schedd's queue and history. That of a DAG
stands for its nodes, and those of its sub-DAGs. The schedd has times to the
millisecond, but only of each job's latest run; a note says when jobs have more
to tell.

A _LOG_ is the file that a submit file names with *log*, written by Kuntur or by
HTCondor, as text, XML or JSON; *-* is standard input. A _DAG_FILE_ stands for
its *.nodes.log*, which has no transfers.

Reading logs needs no pool, and ids then select among their jobs. A log has
every run, hold and suspension, usually to the second. Jobs that have not ended
are drawn up to its last event. Name rotated logs oldest first, and a file whose
name is a number as *./12*.

Text has colour only on a terminal, and not if *NO_COLOR* is set. It is ASCII
unless the locale is one of UTF-8.

# OPTIONS

*-output* _FILE_
	Write to that file in place of standard output. Its ending, *.html*, *.svg*
	or *.txt*, chooses the form unless an option does.

*-html*, *-svg*, *-text*
	Make a web page, a picture, or text, which is the default.

*-title* _TEXT_
	What stands above the charts.

*-width* _COLUMNS_
	How wide the text's charts are, from 50 to 1000. By default they fit the
	terminal, or 80 columns.

*-name* _NAME_
	Ask that schedd.

*-pool* _HOST_[:_PORT_]
	Look for it in that pool.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The charts are drawn. Parts of a log that are no events are passed over, with
	a warning.

*1*
	There is no such job, a log or the schedd cannot be read, the output cannot
	be written, or the command line is wrong.

# EXAMPLES

See whether some hosts were slow:

	condor_plot 12

Make a page of a workflow:

	condor_plot -output flow.html flow.dag

Draw one cluster of a log that several share:

	condor_plot -svg job.log 12 > 12.svg

# SEE ALSO

*condor_why*(1), *condor_dashboard*(1), *condor_wait*(1)
