condor_dagman(1)

# NAME

condor_dagman - run one workflow

# SYNOPSIS

*condor_dagman* [_OPTION_]... *-Dag* _FILE_ [*-Dag* _FILE_]...

# DESCRIPTION

Submits a DAG's nodes as their turns come, over one connection to this host's
schedd, and runs their scripts. It is a job of the scheduler universe, which
*condor_submit_dag* queues. While the schedd is away it waits.

It tells what it does in _DAG_.dagman.out, or in the file that *DAGMAN_LOG*
names. If it finds the lock file of an unfinished run, it recovers that run from
_DAG_.nodes.log. Kuntur's manual describes this in _dagman.md_.

# OPTIONS

It takes those of *condor_submit_dag*(1), except *-no_submit* and *-remote*, and
hands on to sub-DAGs those that concern them.

*-Dag* _FILE_
	A DAG file.

*-p* _PORT_, *-f*, *-l* _FOLDER_, *-CsdVersion* _VERSION_
	HTCondor's descriptions of a DAGMan job have these. They change nothing: it
	has no port, never detaches, and works with any release.

# SIGNALS

*SIGUSR1*
	What *condor_rm* sends. It removes the nodes' jobs, runs the FINAL node and
	writes a rescue file.

*SIGTERM*
	It kills its scripts and exits. The nodes' jobs run on.

# EXIT STATUS

*0*
	Every node has succeeded, or the FINAL node has.

*1*
	A node has failed, the DAG was halted, or it could not be started.

*2*
	The DAG was removed.

*3*
	It got SIGTERM or found its disk full at its start, and is to be started again.

ABORT-DAG-ON can choose any status. After one above 2, and after any signal but
SIGSEGV, the schedd starts DAGMan again.

# DIFFERENCES FROM HTCONDOR

These are refused: *-Dot*, *-DryRun*, *-WaitForDebug*.

# SEE ALSO

*condor_submit_dag*(1)
