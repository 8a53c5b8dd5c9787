condor_chirp(1)

# NAME

condor_chirp - use a job's ad, log and submit host from inside the job

# SYNOPSIS

*condor_chirp* _COMMAND_ [_ARGUMENT_]...

# DESCRIPTION

A running job calls this. All commands but the delayed two need
*want_io_proxy = true* in its submit file.

A _REMOTE_ path is on the submit host, relative to the job's initial folder. It has
to be beneath that, unless *+LimitDirectoryAccess* lists other folders in its
place. A _LOCAL_ path of - is standard input or output.

While the job has no shadow, a command waits for the next one.

# COMMANDS

*get_job_attr* _NAME_
	Print the attribute's expression as the queue has it, or UNDEFINED.

*set_job_attr* _NAME_ _EXPRESSION_
	Set it. A job cannot change its program, files, owner or state so.

*get_job_attr_delayed* _NAME_
	Print what the next command has set, or else what the run began with.

*set_job_attr_delayed* _NAME_ _EXPRESSION_
	Set it within 10 seconds, without waiting. The name has to start with Chirp.

*ulog* _TEXT_
	Add an event 008 to the job's log.

*fetch* _REMOTE_ _LOCAL_
	Copy a file from the submit host.

*put* [*-mode* _LETTERS_] [*-perm* _OCTAL_] _LOCAL_ _REMOTE_
	Copy a file to it. The letters are w (write), c (create), t (empty first),
	a (append) and x (fail if it exists); wct by default. A new file gets the
	permissions, 777 by default, less the shadow's umask.

*remove* _REMOTE_
	Remove a file.

*read* [*-offset* _OFFSET_] [*-stride* _LENGTH_ _SKIP_] _REMOTE_ _LENGTH_
	Print so many bytes and a line break. Strides begin _SKIP_ bytes apart.

*write* [*-offset* _OFFSET_] [*-stride* _LENGTH_ _SKIP_] _REMOTE_ _LOCAL_ [_LENGTH_]
	Write the local file, or so much of it, into a remote one that exists.

*rmdir* [*-r*] _REMOTE_
	Remove a folder; with *-r*, with all that is in it.

*getdir* [*-l*] _REMOTE_
	List a folder; with *-l*, with what *lstat* says of each name.

*link* [*-s*] _OLD_ _NEW_
	Make a hard link, or a symbolic one.

*readlink* _REMOTE_ [_LENGTH_]
	Print a symbolic link's target.

*stat* _REMOTE_, *lstat* _REMOTE_, *statfs* _REMOTE_
	Describe a file, a link itself, or their file system.

*access* _REMOTE_ _LETTERS_
	Succeed if the file exists (f), and can be read (r), written (w) or run (x).

*chmod* _REMOTE_ _OCTAL_, *chown* _REMOTE_ _UID_ _GID_, *lchown* _REMOTE_ _UID_ _GID_
	Change permissions or ownership, as far as the job's owner may.

*truncate* _REMOTE_ _LENGTH_, *utime* _REMOTE_ _ATIME_ _MTIME_
	Set a file's size, or its times in seconds since 1970.

*whoami*, *whoareyou* _HOST_
	Print the job's owner, and UNKNOWN.

*-help*, *-version*
	Print the commands, or the version.

# ENVIRONMENT

*\_CONDOR_CHIRP_CONFIG*
	The file with the starter's address and cookie. By default, .chirp.config in
	the job's scratch folder.

# EXIT STATUS

*0*
	The command has taken effect.

*1*
	Otherwise. The cause is on standard error.

# EXAMPLES

	condor_chirp set_job_attr Stage '"fitting"'

	echo done | condor_chirp put -mode wca - progress.txt

# DIFFERENCES FROM HTCONDOR

Files outside the initial folder, and most attributes that submit commands set, are
out of reach. A success always has status 0, and every failure status 1. *put* from
standard input empties the remote file first, and *write* with no length writes the
whole local file.

# SEE ALSO

*condor_tail*(1), *condor_qedit*(1)
