condor_join(1)

# NAME

condor_join - make this host one of a pool

# SYNOPSIS

*condor_join* [_OPTION_]... [_FILE_]

*condor_join* *-renew*

# DESCRIPTION

Reads a token of *condor_token_create -join* from standard input, or from _FILE_,
which it deletes once it has joined. The token says where the manager is, and
which role this host gets.

An execute point gets a token for its own name, in the file *host* of
*SEC_TOKEN_SYSTEM_DIRECTORY*. An access point gets the signing keys, in
*SEC_PASSWORD_DIRECTORY*. The settings go in *00-join.conf*, in the last folder of
*LOCAL_CONFIG_DIR*, and it warns if another file overrides one. It starts no
daemon, and needs root only if those folders do.

An execute point's name can be taken once, until its token expires or is revoked.
The host that holds it can join again. A pool can have 200,000 names.

# OPTIONS

*-name* _HOST_
	Join under this name, in place of the host's own.

*-pool* _HOST_[:_PORT_]
	Reach the manager here, in place of where the token says.

*-lifetime* _SECONDS_
	Have an execute point's token expire, and so free its name, after so long.

*-renew*
	Trade an execute point's token for one that the pool's present key signs.
	Follow it with *condor_reconfig*(1).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The host has joined.

*1*
	Otherwise.

# EXAMPLES

```
condor_join < join.token && systemctl enable --now condor
```

# DIFFERENCES FROM HTCONDOR

This command is Kuntur's own, in place of *condor_token_request* and pool
passwords.

# SEE ALSO

*condor_master*(8), *condor_token_create*(1), *condor_token_revoke*(1)
