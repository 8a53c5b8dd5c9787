condor_userprio(1)

# NAME

condor_userprio - show and set the priorities by which the pool is shared

# SYNOPSIS

*condor_userprio* [_OPTION_]... [_SUBMITTER_ | _GROUP_]...

*condor_userprio* *-report* [*-by* _KEYS_] [*-from* _YYYY-MM_] [*-to* _YYYY-MM_] [*-csv*]

*condor_userprio* *-setfactor* _SUBMITTER_ _N_

# DESCRIPTION

Asks the negotiator for its accounts. A submitter is a user, such as
ann@example.org, or a user in an accounting group, such as
physics.ann@example.org. Their effective priority is the weight of the slots
that they have lately used, times their factor. The lower it is, the larger
their share. The manual's page on matchmaking explains the rest.

The table lists those who have jobs waiting or have had a slot within a day,
beneath their groups if the pool has any. Operands select submitters, with or
without the domain, or groups.

An edit takes ADMINISTRATOR access, and is on disk when the command returns.
One command makes one edit.

# OPTIONS

*-most*, *-all*
	Show the most useful columns, as is usual, or every one.

*-priority*, *-usage*
	Show the columns about priorities, or about use.

*-quotas*, *-surplus*
	Show the groups with their quotas, or with whether they accept surplus.
	Subtree Quota is a group's quota, and Effective Quota what its subgroups
	leave of that. Weighted Requested counts cores.

*-allusers*, *-activefrom* _MONTH_ _DAY_ _YEAR_
	Show every submitter, or those who have had a slot since that day.

*-hierarchical*, *-flat*, *-grouporder*
	List submitters beneath their groups, as is usual; or by priority alone,
	after the groups.

*-grouprollup*
	Count subgroups in a group's figures.

*-getreslist* _SUBMITTER_
	Show the slots that the submitter has, and since when.

*-limits*
	Show the concurrency limits that are in use, and their capacities.

*-report*
	Show CPU, GPU and weighted hours for each month, group and user. These are
	hours of cores and GPUs that were held, whether or not the jobs kept them
	busy. No edit changes them.

*-by* _KEYS_
	Sum the report by some of *month*, *group* and *user*, between commas.

*-from* _YYYY-MM_, *-to* _YYYY-MM_
	Report only these months, in the negotiator's time zone.

*-csv*
	Write the report as CSV. A name that starts like a spreadsheet's formula
	gets an apostrophe before it.

*-setprio* _SUBMITTER_ _N_, *-setfactor* _SUBMITTER_ _N_
	Set the real priority, to 0.5 or more, or the factor, to 1 or more.

*-setfloor* _SUBMITTER_ _N_, *-setceiling* _SUBMITTER_ _N_
	Serve the submitter before all others up to this weight, or give them no
	more than this. A floor of 0 and a ceiling of -1 are none.

*-setaccum* _SUBMITTER_ _N_, *-setbegin* _SUBMITTER_ _N_, *-setlast* _SUBMITTER_ _N_
	Set the total usage in weighted seconds, or the time of the first or the last
	use in seconds since 1970.

*-resetusage* _SUBMITTER_, *-resetall*
	Set the total usage of one submitter, or of all, to nothing. Priorities stay.

*-delete* _SUBMITTER_
	Forget the submitter's priority, settings and total usage.

*-import* _FILE_
	Give each submitter in _FILE_, which is what HTCondor's
	*condor_userprio -allusers -long* printed, that priority, factor, floor,
	ceiling and total usage. See docs/moving.md.

*-name* _NAME_
	Ask this negotiator.

*-negotiator*, *-modular*
	Accepted: the negotiator is always asked, and *-long* prints an ad each.

*-pool*, *-constraint*, *-limit*, *-sort*, *-autoformat*, *-af*, *-format*, *-print-format*, *-long*, *-json*, *-jsonl*, *-xml*, *-attributes*, *-wide*
	See *kuntur-queries*(7).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Success.

*1*
	The options are wrong, the negotiator cannot be reached, or it refused.

# EXAMPLES

	condor_userprio -setfactor ann@example.org 2000++
condor_userprio -allusers -af Name Priority WeightedResourcesUsed++
condor_userprio -report -by month,group -from 2026-01 -csv

# DIFFERENCES FROM HTCONDOR

The figures are those of the moment. *-report* and *-limits* are Kuntur's own.

These are refused: *-cancelceilinglease*, *-cancelfactorlease*,
*-cancelfloorlease*, *-collector*, *-debug*, *-duration*, *-groupid*,
*-inputfile*, *-legacy*, *-order*, *-sortkey*.

# SEE ALSO

*condor_q*(1), *condor_status*(1), *kuntur-queries*(7)
