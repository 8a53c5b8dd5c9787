condor_ping(1)

# NAME

condor_ping - say who a daemon takes you for, and what you may do

# SYNOPSIS

*condor_ping* [_OPTION_]... [_LEVEL_ | *ALL*]...

# DESCRIPTION

Prints your identity, how it was proved, and for each access level whether you
have it or why not. With no _LEVEL_ it shows them all.

# OPTIONS

*-quiet*, *-table*, *-verbose*
	Print nothing, a table, or a paragraph for each level.

*-config* _FILE_
	Read this configuration.

*-type* _DAEMON_
	Ask the *master*, *collector*, *negotiator* or *startd*, in place of the schedd.

*-name* _NAME_, *-pool* _HOST_[:_PORT_]
	Ask the daemon with this name, at this central manager.

*-address* _ADDRESS_
	Ask the daemon at this address.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	You have every level that you named or, if you named none, at least one.

*1*
	Otherwise.

# EXAMPLES

```
condor_ping WRITE
condor_ping -type collector -table
```

# DIFFERENCES FROM HTCONDOR

It takes no names or numbers of commands, and not the levels CONFIG, OWNER,
CLIENT and SOAP. An execute host takes no connections, so its daemons can be
asked only on that host.

These are refused: *-af*, *-debug*, *-format*, *-long*.

# SEE ALSO

*condor_token_fetch*(1), *condor_token_list*(1)
