condor_token_list(1)

# NAME

condor_token_list - show what your tokens say

# SYNOPSIS

*condor_token_list* [*-dir* _FOLDER_]

# DESCRIPTION

Prints the header, payload and file of each token in *SEC_TOKEN_DIRECTORY*, and
in *SEC_TOKEN_SYSTEM_DIRECTORY* if you may read that. It shows no secret. A file
has one token a line, and up to 1 MiB; lines that start with # are comments.

# OPTIONS

*-dir* _FOLDER_
	List this folder's tokens.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every file was read, and held only tokens.

*1*
	Otherwise.

# EXAMPLES

```
condor_token_list
```

# DIFFERENCES FROM HTCONDOR

It warns of expired tokens.

These are refused: *-debug*.

# SEE ALSO

*condor_ping*(1), *condor_token_fetch*(1)
