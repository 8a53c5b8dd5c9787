kuntur-print-format(5)

# NAME

kuntur-print-format - files that describe a table of ads

# DESCRIPTION

*condor_q*, *condor_status* and *condor_history* read such a file with
*-print-format*. It has a SELECT line, a line for each column, and then any of
WHERE, GROUP BY and SUMMARY. Keywords are in upper case. A line that starts with
a # is a comment. The file can have up to 64 KiB.

A _STRING_ is one word, or stands in single or double quotes. It can hold C's
backslash escapes.

# SELECT

These can follow SELECT on its line:

*NOTITLE*, *NOHEADER*, *NOSUMMARY*, *BARE*
	Leave out the title of *condor_q*, the headings, the totals, or all three.

*LABEL* [*SEPARATOR* _STRING_]
	Put each column's heading before its value, with " = " or _STRING_ between.

*RECORDPREFIX*, *RECORDSUFFIX* _STRING_
	What starts and ends a row: by default nothing, and a newline.

*FIELDPREFIX*, *FIELDSUFFIX* _STRING_
	What starts each column but the first and ends each but the last: by default
	nothing, and a blank.

# COLUMNS

A column is an expression, followed by any of these:

*AS* _STRING_
	The heading, in place of the expression.

*WIDTH* _NUMBER_ | *AUTO*
	The least width, up to 9999. Values stand at the right, or at the left if it
	is negative. With *AUTO*, or with no WIDTH, the column fits its widest value.

*LEFT*, *RIGHT*
	Where values stand.

*FIT*, *TRUNCATE*
	Widen the column for a longer value, or cut the value.

*NOPREFIX*, *NOSUFFIX*
	Leave out FIELDPREFIX or FIELDSUFFIX.

*PRINTF* _STRING_
	A format, as in *kuntur-queries*(7).

*PRINTAS* _NAME_
	One of the ways below.

*OR* _STRING_
	Printed if the value is undefined or does not suit the format. A doubled
	character fills the column.

# WHERE, GROUP BY AND SUMMARY

*WHERE* _EXPRESSION_, *AND* _EXPRESSION_
	The same as *-constraint*.

*GROUP BY* _EXPRESSION_ [*ASCENDING* | *DESCENDING*]
	The same as *-sort*. Further lines give further expressions.

*SUMMARY* *STANDARD* | *NONE*
	Whether the command's totals follow. Without this line, they do not.

# PRINTAS

These show the column's value:

*DATE*, *QDATE*, *DUE_DATE*
	A date. For *DUE_DATE*, the value is seconds after LastHeardFrom.

*TIME*, *RUNTIME*
	A duration.

*ACTIVITY_TIME*, *ELAPSED_TIME*
	The time from that date until the ad was made, or until it was heard.

*READABLE_BYTES*, *READABLE_KB*, *READABLE_MB*
	A size in that unit, such as "4.9 GB".

*LOAD_AVG*
	A number with three decimals.

*JOB_STATUS_RAW*, *JOB_UNIVERSE*
	The name for that number.

*JOB_FACTORY_MODE*
	The name for that value of JobMaterializePaused.

*CONDOR_VERSION*, *CONDOR_PLATFORM*
	The part of that attribute which matters.

*MEMBER_COUNT*, *STRINGS_FROM_LIST*, *UNIQUE*
	Of a list, or a string that is one: its size, its strings between commas, or
	those without repeats.

These read the ad, whatever the column's expression is:

*JOB_ID*, *ALIGNED_JOB_ID*
	The job's id. The second lines ids up at their dot.

*OWNER*, *DAG_OWNER*, *BATCH_NAME*
	The owner; the node's name, or else the owner; the batch's name.

*JOB_STATUS*
	The letter for the job's state.

*JOB_COMMAND*, *JOB_DESCRIPTION*
	The program and its arguments. The second leaves out the folder, and prefers
	the job's description.

*CPU_TIME*, *CPU_UTIL*, *MEMORY_USAGE*
	The wall time of the latest run; CPU time as a percentage of CommittedTime;
	memory in MB.

*REMOTE_HOST*
	Where the job runs.

*ACTIVITY_CODE*, *PLATFORM*
	A slot's state and activity in two letters; its processor and system.

# EXAMPLES

```
SELECT NOTITLE
   ClusterId     AS ID               PRINTAS JOB_ID
   RequestMemory AS ASKED  WIDTH 10  PRINTAS READABLE_MB
   MemoryUsage   AS USED   WIDTH 10  PRINTAS READABLE_MB OR -
WHERE JobStatus == 2
GROUP BY MemoryUsage DESCENDING
```

# DIFFERENCES FROM HTCONDOR

SELECT FROM and SELECT UNIQUE are refused, as are PRINTAS BUFFER_IO_MISC
and those for grid jobs.

As HTCondor's manual says, only TRUNCATE cuts a value, and GROUP BY sorts in
every command. HTCondor 23.9 cuts at any WIDTH, and may ignore GROUP BY.

# SEE ALSO

*kuntur-queries*(7)
