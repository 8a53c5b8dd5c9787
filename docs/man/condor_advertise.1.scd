condor_advertise(1)

# NAME

condor_advertise - give the collector ads, or have it drop some

# SYNOPSIS

*condor_advertise* [_OPTION_]... _COMMAND_ [_FILE_]

# DESCRIPTION

Reads an ad from _FILE_, or from standard input, and sends it to the collector.
The file can be in the long, new, JSON or XML form. All of it is checked before
anything is sent. The caller needs ADVERTISE access.

# COMMANDS

*UPDATE_STARTD_AD*, *UPDATE_STARTD_AD_WITH_ACK*, *UPDATE_SCHEDD_AD*, *UPDATE_MASTER_AD*, *UPDATE_SUBMITTOR_AD*, *UPDATE_COLLECTOR_AD*, *UPDATE_NEGOTIATOR_AD*
	Add an ad of that type, or replace the one with its Name. It stays for its
	ClassAdLifetime. A slot's ad takes part in matching.

*UPDATE_AD_GENERIC*
	The same for an ad whose MyType gives its type.

*MERGE_STARTD_AD*
	Set these attributes in the slot's ad that has this Name.

*INVALIDATE_STARTD_ADS*, *INVALIDATE_SCHEDD_ADS*, *INVALIDATE_MASTER_ADS*, *INVALIDATE_SUBMITTOR_ADS*, *INVALIDATE_COLLECTOR_ADS*, *INVALIDATE_NEGOTIATOR_ADS*
	Drop the ad with this Name. Without a Name, drop those that satisfy this ad's
	Requirements, as TARGET.

*INVALIDATE_ADS_GENERIC*
	The same for ads of the type that TargetType gives.

# OPTIONS

*-pool* _HOST_[:_PORT_]
	Send to this central manager.

*-multiple*
	The file holds many ads. In the long form, blank lines part them.

*-tcp*
	Use a connection, as is always done.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The collector took everything.

*1*
	The file or the command line is wrong, or the collector could not be reached
	or refused an ad.

# EXAMPLES

Publish how many licences are free, and read it back:

```
printf 'MyType = "Licence"\\nName = "solver"\\nFree = 12\\n' |
    condor_advertise UPDATE_AD_GENERIC
condor_status -subsystem Licence -af Name Free
```

# DIFFERENCES FROM HTCONDOR

An ad needs a Name. Without *-multiple*, a file with two Names is refused.
HTCondor's other update commands are refused.

These are refused: *-debug*, *-udp*.

# SEE ALSO

*condor_status*(1)
