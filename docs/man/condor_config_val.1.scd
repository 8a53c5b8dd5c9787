condor_config_val(1)

# NAME

condor_config_val - show and check the configuration

# SYNOPSIS

*condor_config_val* [_option_]... _name_...

*condor_config_val* [_option_]... *-check* | *-summary* | *-config* | *-dump* [_pattern_]...

*condor_config_val* *use* _category_[:_template_]

*condor_config_val* [*-name* _host_] *-startd* *-set* "_name_ = _value_"...

# DESCRIPTION

Prints the expanded value of each _name_, one a line, from the configuration
files or from a running daemon. For a name that is unset or empty it prints
"Not defined: _name_" on standard error, and goes on to the next.

*use* lists the templates of ROLE, FEATURE, POLICY or SECURITY, or shows one.

The language and the knobs are described in docs/configuration.md.

# OPTIONS

An option has one dash or two, and may be cut short.

*-check*
	Report bad syntax, bad values, misspelt knobs and HTCondor's knobs that
	Kuntur does not act on, each with its file and line. For root it also
	refuses the files that a system pool's daemons would refuse.

*-summary*[*:detected*]
	Show all that differs from the defaults, under the file that set it last;
	with *:detected*, the detected macros too.

*-writeconfig*[*:upgrade*] _file_
	Write that summary to _file_, or to standard output for *-*.

*-dump* [_pattern_]...
	Show, as written, every name that a regular expression matches in any case.

*-config*
	List the files that are read, in order. The headings go to standard error.

*-macro* _text_...
	Expand each _text_ as a value would be.

*-verbose*
	Show too where each value was set, how it was written, and its default.

*-raw*, *-expanded*, *-default*
	Show values as written, expanded, or as they would be if nothing set them.

*-evaluate*
	Show what values evaluate to as ClassAd expressions. A daemon's values are
	evaluated in the ad that it has in the collector.

*-subsystem* _daemon_, *-local-name* _name_
	Read the files as that daemon does, so that SCHEDD.NAME and the like apply.

*-root-config* _file_
	Start from _file_, in place of the usual first file.

*-master*, *-collector*, *-negotiator*, *-schedd*, *-startd*
	Ask that running daemon, not the files.

*-name* _name_, *-pool* _host_[:_port_], *-address* _address_
	Say which daemon to ask. With none of the options above, it is a master.

*-help*, *-version*
	Print the options or the version, and exit.

# CHANGING A DAEMON

These go to the daemon that *-startd*, *-schedd*, *-negotiator* or *-collector*
and *-name* choose. They need *ADMINISTRATOR* access, and a name that is in that
daemon's *SETTABLE_ATTRS_ADMINISTRATOR*. A value that the daemon could not run
with is refused. A change takes effect at the next *condor_reconfig*(1).

*-set* "_name_ = _value_"...
	Set it for good. It needs *ENABLE_PERSISTENT_CONFIG*.

*-rset* "_name_ = _value_"...
	Set it until the daemon restarts. It needs *ENABLE_RUNTIME_CONFIG*.

*-unset* _name_..., *-runset* _name_...
	Take that back.

The operands are sent in turn, up to the first that is refused.

# ENVIRONMENT

*CONDOR_CONFIG*
	The first file to read, or ONLY_ENV for none.

*\_CONDOR\_*_NAME_
	Sets _NAME_, after all the files.

# EXIT STATUS

0 on success, also if *-check* finds only warnings. 1 if a name is not defined,
the configuration cannot be read, *-check* finds an error, or the daemon cannot
be reached.

# EXAMPLES

Check a file before installing it:

```
$ condor_config_val -check -root-config new.conf
WARNING: new.conf, line 3: NUM_CPU is not a knob, and nothing refers to it; did you mean NUM_CPUS?
```

Compare what the files say with what the schedd is running with:

```
$ condor_config_val -subsystem schedd MAX_JOBS_RUNNING
500
$ condor_config_val -schedd MAX_JOBS_RUNNING
10000
```

# DIFFERENCES FROM HTCONDOR

*-check* is new, and *-evaluate* works without a daemon too.

*-set* and its kin are refused for the master. *-used*, *-unused*, *-trace*,
*-debug* and *-macro:path* are refused. A running daemon answers only for names, so
*-dump*, *-summary*, *-raw* and *-default* read the files alone. *-writeconfig*
leaves out the defaults. Names always keep their case, as with *-mixedcase*.
