condor_token_create(1)

# NAME

condor_token_create - sign a token for a user, or for hosts to join with

# SYNOPSIS

*condor_token_create* *-identity* _USER_[@_DOMAIN_] [_OPTION_]...

*condor_token_create* *-join* *execute*|*access* [_OPTION_]...

# DESCRIPTION

Prints a token. It reads the pool's signing key, so it is for the administrator
of a central manager or an access point. Whoever holds a token is taken for the
user that it names.

# OPTIONS

*-identity* _USER_[@_DOMAIN_]
	Make a token for this user, by default of *UID_DOMAIN*.

*-join* _ROLE_
	Make a token with which any number of hosts can run *condor_join*(1), as
	*execute* or as *access* points. It lasts an hour, or its *-lifetime* in
	seconds. One for access points yields the signing key.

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

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The token was made.

*1*
	Otherwise.

# EXAMPLES

```
condor_token_create -identity monitor -authz READ -lifetime 86400
condor_token_create -join execute | ssh node1 condor_join
```

# DIFFERENCES FROM HTCONDOR

*-join* is Kuntur's own.

These are refused: *-debug*.

# SEE ALSO

*condor_join*(1), *condor_token_fetch*(1), *condor_token_revoke*(1)
