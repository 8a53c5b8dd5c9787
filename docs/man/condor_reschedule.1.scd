condor_reschedule(1)

# NAME

condor_reschedule - force a negotiation cycle

# SYNOPSIS

*condor_reschedule* [_OPTION_]...

# DESCRIPTION

Has the negotiator try every waiting job on every slot, and advertise the result.
Jobs and slots that change are matched at once without it.

# OPTIONS

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Act at the schedd with this name, at this central manager.

*-addr* _ADDRESS_
	Act at the schedd with this address.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The schedd has passed the request on.

*1*
	Otherwise.

# EXAMPLES

	condor_reschedule

# DIFFERENCES FROM HTCONDOR

It fails if the schedd cannot reach the negotiator.

These are refused: *-all*, *-constraint*, *-debug*.

# SEE ALSO

*condor_q*(1), *condor_status*(1)
