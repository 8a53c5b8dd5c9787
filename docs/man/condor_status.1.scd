condor_status(1)

# NAME

condor_status - show a pool's slots, daemons and users

# SYNOPSIS

*condor_status* [_OPTION_]... [_NAME_]...

# DESCRIPTION

Shows ads from the collector, in order of machine and name. Without an option,
those are the slots, followed by a count of them in each state. A _NAME_ selects
a slot or a daemon, or all on a host; the host's domain can be left out.

# OPTIONS

*-slots*
	Show slots, as is usual.

*-avail*
	Show unclaimed slots that have a core and some memory left.

*-claimed*, *-run*
	Show claimed slots, and who has them.

*-absent*
	Show the slots of machines that have vanished without stopping their startd:
	since when, and when they will be forgotten.

*-broken*
	Show the machines that are set aside because jobs fail on them: until when, how
	often in a row, and why. Their idle slots show *SetAside* as their activity.

*-gpus*
	Show slots that have GPUs: how many, and their memory and model if all have
	the same. A partitionable slot counts those that are free.

*-state*
	Show how long each slot has been in its state and its activity.

*-compact*
	Print a line a machine. ST has the first letters of its state and activity,
	or a star where its slots differ. With *-af*, *-long* and the like, it leaves
	out dynamic slots.

*-reservations*
	Show the room that is kept for waiting jobs: on which slot, how much and for
	whom, since when, and whether jobs are preempted for it.

*-schedd*, *-master*, *-startd*, *-negotiator*, *-collector*
	Show those daemons.

*-submitters*
	Show users, and how many jobs they have.

*-generic*
	Show ads of the site's own types. See *condor_advertise*(1).

*-subsystem* _TYPE_
	Show the ads with this MyType, or those of the daemon with this name.

*-any*
	Show ads of every type.

*-ads*[:_FORM_] _FILE_
	Read the ads from a file, or from standard input for "-", whatever their
	type. _FORM_ is *auto*, *long*, *new*, *json* or *xml*.

*-totals*
	Print only the totals of slots, schedds or users.

*-pool*, *-constraint*, *-limit*, *-sort*, *-autoformat*, *-af*, *-format*, *-print-format*, *-long*, *-json*, *-jsonl*, *-xml*, *-attributes*, *-wide*
	Choose the ads and their form. See *kuntur-queries*(7).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	The ads were read, whether or not there are any.

*1*
	The collector or the file could not be read, or the command line is wrong.

# EXAMPLES

Show what each machine has free:

	condor_status -compact

List the slots with at least 16 GB to spare:

	condor_status -avail -constraint 'Memory >= 16384' -af Name

# DIFFERENCES FROM HTCONDOR

A _NAME_ is not looked up in the DNS, so an unknown host is no failure.

*-run* shows claimed slots, as HTCondor's manual says. *-claimed* and *-state* end
with the usual totals, and *-startd* with none.

These are refused: *-annex-name*, *-annex-slots*,
*-ckptsrvr*, *-cod*, *-data*, *-debug*, *-defrag*, *-diagnose*, *-direct*,
*-expert*, *-grid*, *-healthy*, *-java*, *-license*, *-lvm*, *-merge*,
*-natural*, *-offline*, *-server*, *-snapshot*, *-statistics*, *-storage*,
*-target*, *-vm*.

# SEE ALSO

*kuntur-queries*(7), *condor_advertise*(1), *condor_q*(1)
