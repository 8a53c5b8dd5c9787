curl_plugin(1)

# NAME

curl_plugin - move a job's files to and from http, https and file URLs

# SYNOPSIS

*curl_plugin* *-classad*

*curl_plugin* *-infile* _FILE_ [*-outfile* _FILE_] [*-upload*]

# DESCRIPTION

An execute host runs this for the URLs among a job's inputs and outputs. Run it
by hand to see why a transfer fails. It serves *http*, *https*, *dav*, *davs* and
*file*, and stops at the first transfer that fails. A file appears whole or not
at all. docs/url-transfer.md describes its retries and credentials.

# OPTIONS

*-classad*
	Print what this plug-in can do.

*-infile* _FILE_
	The transfers to make: ClassAds with *Url* and *LocalFileName*. With "-", they
	are read from standard input.

*-outfile* _FILE_
	Write an ad with the result of each there, and not on standard output.

*-upload*
	Copy the files to their URLs.

# ENVIRONMENT

*CURL_MAX_RETRY_ATTEMPTS*, *CONDOR_CURL_MAX_RETRY_ATTEMPTS*
	How often to try a transfer, in all. The default is 5.

*CURL_MAX_REDIRS*
	How many redirects to follow. The default is 20.

*\_CONDOR_CREDS*
	The folder with _NAME_.use, the token for a _NAME_+https:// URL.

*\_CONDOR_JOB_AD*, *\_CONDOR_MACHINE_AD*
	Files whose *LowSpeedLimit* (bytes a second) and *LowSpeedTime* (seconds) say
	what a stall is.

*X509_CERT_DIR*, *SSL_CERT_FILE*
	A folder or a file of the authorities to trust.

*X509_USER_PROXY*
	The client's certificate, for a URL that names no token.

# EXIT STATUS

0 if every transfer succeeded, and 1 otherwise.

# EXAMPLE

```
echo '[ Url = "https://example.org/a"; LocalFileName = "a" ]' | curl_plugin -infile -
```

# SEE ALSO

*condor_submit*(1)
