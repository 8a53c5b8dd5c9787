condor_token_fetch(1)

# NAME

condor_token_fetch - get a token of your own identity

# SYNOPSIS

*condor_token_fetch* [_OPTION_]...

# DESCRIPTION

Prints a token with which you can prove who you are from another machine. Keep
it there in a file of *SEC_TOKEN_DIRECTORY*.

A token that you get by showing another is no wider, expires no later, and is
revoked with it. *SEC_ISSUED_TOKEN_EXPIRATION* limits every lifetime.

# OPTIONS

*-authz* _LEVEL_
	Limit the token to this access level and those that it implies. It can be
	repeated, and grants nothing that the configuration does not.

*-lifetime* _SECONDS_
	Have it expire after so long.

*-key* _NAME_
	Have it signed with this key.

*-token* _NAME_, *-file* _PATH_
	Add it to this file of *SEC_TOKEN_DIRECTORY*, or to that file, in place of
	printing it. The file has to be closed to others.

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
	The token was issued.

*1*
	Otherwise.

# EXAMPLES

```
condor_token_fetch -authz WRITE -lifetime 604800
```

# DIFFERENCES FROM HTCONDOR

*-key* can name only the key that the daemon signs with.

These are refused: *-debug*.

# SEE ALSO

*condor_ping*(1), *condor_token_create*(1), *condor_token_list*(1)
