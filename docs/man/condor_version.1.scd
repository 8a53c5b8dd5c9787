condor_version(1)

# NAME

condor_version - print the version

# SYNOPSIS

*condor_version* [_OPTION_]...

# DESCRIPTION

Prints three lines. *$CondorVersion* has the HTCondor release whose behaviour
Kuntur follows, for the programs that compare that number. *$CondorPlatform* has
this machine's processor and system. *$KunturVersion* has Kuntur's own release.
It needs no daemon and no configuration.

# OPTIONS

*-arch*
	Print only the kind of processor.

*-opsys*
	Print only the operating system.

*-help*, *-version*
	Print the options, or the first line alone.

# EXIT STATUS

0, or 1 if the command line is wrong.

# EXAMPLES

Find out whether a pool runs Kuntur:

	condor_version | grep -q KunturVersion

# DIFFERENCES FROM HTCONDOR

The third line is Kuntur's own. The system is "Linux", not a distribution.

These are refused: *-syscall*.

# SEE ALSO

*condor_config_val*(1)
