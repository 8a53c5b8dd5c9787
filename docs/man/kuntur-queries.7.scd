kuntur-queries(7)

# NAME

kuntur-queries - options shared by condor_q, condor_status and condor_history

# DESCRIPTION

The three commands select ads and print them with the same options. An option
has one dash or two, and can be cut short: *-const* is *-constraint*.

Standard output holds results alone. A command that fails half way exits with
status 1, and prints neither totals nor the end of a JSON array.

# OPTIONS

*-pool* _HOST_[:_PORT_]
	Ask this central manager.

*-constraint* _EXPRESSION_
	Show only the ads for which the expression is true. If it is given more than
	once, all have to be true.

*-limit* _COUNT_
	Show at most so many ads. With *-sort*, they are the first in that order.

*-sort* _EXPRESSION_
	Order the ads by this value. A further *-sort* settles ties. Numbers come
	before strings, and strings before anything else. Digits in a string count as
	a number, so slot2 comes before slot10. *-sort no* leaves the order alone.

*-autoformat*[:_LETTERS_], *-af*[:_LETTERS_] _EXPRESSION_...
	Print these values on one line an ad, with a blank between them. A missing
	attribute prints as "undefined". The list ends at the next word that starts
	with a dash, so put job ids before it. The letters are:

	- *j*: start with the job's id
	- *h*: print headings, and line the columns up
	- *l*: put "_EXPRESSION_ = " before each value
	- *V*: put strings in quotes
	- *r*: print attributes as they are written, not evaluated
	- *t*: put a tab between values
	- *,*: put a comma after each value but the last
	- *n*: end the line after each value
	- *g*: put an empty line before each ad, and no blank between values

*-format* _FORMAT_ _EXPRESSION_
	Print a value as *printf*(3) would. Repeat it for more values. Nothing is
	added between values or after an ad, so end the last format with \\n. See
	FORMATS.

*-print-format* _FILE_
	Print the table that the file describes. See *kuntur-print-format*(5).

*-long*[:_FORM_]
	Print whole ads, an attribute a line, with an empty line after each ad.
	_FORM_ is *long*, *new*, *json*, *jsonl* or *xml*.

*-json*
	Print whole ads as a JSON array. Its brackets, and the commas between ads,
	stand on lines of their own. With no ads, *condor_history* prints an empty
	array and the other two print nothing.

*-jsonl*
	Print whole ads as JSON, one a line.

*-xml*
	Print whole ads as XML.

*-attributes* _NAME_,...
	Print only these attributes of whole ads.

*-wide*[:_WIDTH_]
	On a terminal, a command's own tables are cut to its width. This leaves rows
	whole, or cuts them to _WIDTH_ characters.

# FORMATS

A format is text with C's backslash escapes and at most one conversion. A
conversion takes printf's flags, and a width and a precision of up to 9999.

*%d* *%i* *%u* *%o* *%x* *%X* *%c* *%e* *%E* *%f* *%F* *%g* *%G*
	A number or a boolean.

*%s*
	A string. An attribute of another kind prints as it is written.

*%v*, *%V*
	Any value. *%V* puts a string in quotes.

*%r*, *%R*
	An attribute as it is written.

*%T*, *%Y*
	Seconds as a duration (1+02:03:04), or as a date (12/31 23:59).

If the attribute is missing, or its value does not suit the conversion, not even
the text is printed: only blanks, to the conversion's width. A format without a
conversion is always printed.

# CONTROL CHARACTERS

In tables, under *-af:h* and on a terminal, a control character in a value is
written as \\n or \\x1b. So a batch name or a hold reason cannot add a row or
drive the terminal. Otherwise *-af* and *-format* pass values on unchanged: use
*-json* to read text that other users wrote.

# EXAMPLES

Memory asked for and used, as a table:

	condor_q -af:jh RequestMemory MemoryUsage

The five slots with the most memory:

	condor_status -sort 0-Memory -limit 5 -af Name Memory

Comma-separated values:

	condor_history -format '%d,' ClusterId -format '%v\\n' ExitCode

# DIFFERENCES FROM HTCONDOR

Of HTCondor's commands, only *condor_status* has *-sort*, and only
*condor_history* has *-jsonl*.

A format with two conversions or an unknown one, an expression that does not
parse and an unknown letter after *-af:* are refused.

*%s* prints a number that an expression computes, and *%T* and *%Y* keep the text
around them. HTCondor drops both.

Columns of tables widen for long values, where HTCondor cuts some.

# SEE ALSO

*condor_q*(1), *condor_status*(1), *condor_history*(1), *kuntur-print-format*(5)
