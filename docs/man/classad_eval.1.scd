classad_eval(1)

# NAME

classad_eval - evaluate ClassAd expressions

# SYNOPSIS

*classad_eval* [_OPTION_ | _AD_ | _ASSIGNMENT_ | _EXPRESSION_]...

# DESCRIPTION

Works through its arguments from left to right, with an ad that starts empty.
An _ASSIGNMENT_ such as 'a = 2' or an _AD_ such as '[ a = 2; b = 3 ]' sets
attributes in it. An _EXPRESSION_ is evaluated in it, and its value is printed
on one line. Before a value, the ad itself is printed if it has changed.

Arguments and results are in the new syntax, where a backslash in a string
starts an escape. The command needs no daemon and no configuration.

# OPTIONS

*-my-file* _FILE_, *-file* _FILE_
	Start afresh from the first ad in _FILE_, which may be in the long, new, JSON
	or XML form. A _FILE_ of - is standard input.

*-target-file* _FILE_
	Take the first ad in _FILE_ as TARGET.

*-quiet*
	From here on, print only values.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Every argument was understood. The value *error* is a result like any other.

*1*
	An argument or a file could not be read. Those before it have taken effect.

*255*
	An option is unknown or lacks its value.

# EXAMPLES

Try a function:

	classad_eval -quiet 'quantize(1500, {1024, 2048})'

Change the ad between evaluations:

	classad_eval 'x = y' x 'y = 7' x

See which side refuses a match:

```
condor_q -long 12.0 > job.ad
condor_status -long slot1@node > slot.ad
classad_eval -quiet -my-file job.ad -target-file slot.ad \\
    MY.Requirements TARGET.Requirements
```

# DIFFERENCES FROM HTCONDOR

HTCondor's program reads only files in the new form.

*-debug* is refused, and *-help* succeeds.

# SEE ALSO

*condor_q*(1), *condor_status*(1), and docs/classads.md for the language.
