condor_backup(1)

# NAME

condor_backup - copy the queue of a running schedd, or put a copy back

# SYNOPSIS

*condor_backup* [*-name* _NAME_] [*-pool* _HOST_[:_PORT_]]

*condor_backup* *-restore* _FILE_

# DESCRIPTION

Has the schedd copy its queue to *job_queue.backup* in its *SPOOL*, and prints
that path once the copy is on disk. The schedd goes on working meanwhile. The
copy is the queue as it was at one moment, and replaces the last one only when
it is whole. It needs *ADMINISTRATOR* access.

The file holds jobs' environments and the secrets of claims. Keep your copies of
it as private as it is.

# OPTIONS

*-restore* _FILE_
	Check _FILE_, and make it the queue of this host's schedd, which has to be
	stopped. The old queue is kept as *job_queue.db.replaced-*_TIME_. Run it as
	whoever starts the pool.

	Jobs that were submitted after the backup are not in it, and those that
	ended after it run again. Cluster numbers go on a million higher.

*-name* _NAME_
	Ask that schedd. The path is one of its host.

*-pool* _HOST_[:_PORT_]
	Find it in this collector.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The copy is made, or is the queue.

*1*
	The schedd refused or lacks room; or _FILE_ is no sound backup, or the schedd
	is running, and the queue is unchanged.

# EXAMPLES

	cp -p "$(condor_backup)" /backup/queue-$(date +%F)

	condor_off -schedd++
condor_backup -restore /backup/queue-2026-03-01++
condor_on -schedd

# SEE ALSO

*condor_off*(1), docs/operating.md
