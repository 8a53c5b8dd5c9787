condor_token_revoke(1)

# NAME

condor_token_revoke - take tokens back throughout the pool

# SYNOPSIS

*condor_token_revoke* *-id* _ID_ | *-identity* _USER_@_DOMAIN_ | *-host* _NAME_

# DESCRIPTION

Has the collector store the revocation and pass it to every daemon that checks
tokens. They hang up on the holders. It needs ADMINISTRATOR access, and cannot be
undone. A pool can have 100,000 revocations.

# OPTIONS

*-id* _ID_
	Revoke the token with this *jti*, as *condor_token_list*(1) shows it, and
	those fetched with it. Hosts that have joined with it stay.

*-identity* _USER_@_DOMAIN_
	Revoke all that this user has been given so far. They can fetch new ones
	where they can log in; *DENY_READ* and *DENY_WRITE* keep them out.

*-host* _NAME_
	Revoke an execute host's token, and free its name. Its jobs run again
	elsewhere.

*-pool* _HOST_[:_PORT_]
	Act at this central manager.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The revocation is stored.

*1*
	Otherwise.

# EXAMPLES

```
condor_token_revoke -host node7.example.org
```

# DIFFERENCES FROM HTCONDOR

This command is Kuntur's own. *SEC_TOKEN_REVOCATION_EXPR* works too.

# SEE ALSO

*condor_join*(1), *condor_token_create*(1)
