condor_transfer_data(1)

# NAME

condor_transfer_data - fetch the outputs of spooled jobs

# SYNOPSIS

*condor_transfer_data* [_OPTION_]... [_CLUSTER_._PROC_ | _CLUSTER_ | _USER_]...

# DESCRIPTION

Fetches the files of jobs that were submitted with *condor_submit -spool* or
*-remote*, and puts them where the submit file asked for them, whatever the
current folder. Each appears whole or not at all. The job's events are added to
its log.

A job that has completed then leaves the queue. Any other stays, and can be
fetched again. Only a job's owner can fetch it.

If standard error is a terminal and *NO_COLOR* is not set, a line there shows the
bytes, the rate and the time left of a long transfer.

# OPTIONS

*-all*
	All of your spooled jobs.

*-constraint* _EXPRESSION_
	Those that satisfy this.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Fetch from the schedd with this name, at this central manager.

*-addr* _ADDRESS_
	Fetch from the schedd with this address.

# EXIT STATUS

0 if the files of every selected job were fetched. 1 if no spooled job was
selected, or if one failed; that job keeps its files, and the others are still
fetched.

# EXAMPLE

Fetch all that has completed:

	condor_transfer_data -constraint 'JobStatus == 4'

# SEE ALSO

*condor_submit*(1), *condor_q*(1), *condor_rm*(1)
