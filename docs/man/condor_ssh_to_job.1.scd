condor_ssh_to_job(1)

# NAME

condor_ssh_to_job - run a shell or a command in a running job

# SYNOPSIS

*condor_ssh_to_job* [_OPTION_]... _CLUSTER_[._PROC_] [_COMMAND_]...

# DESCRIPTION

Runs a shell, or has one run _COMMAND_, as a further process of the job: with its
user, folder, environment, limits and container. *\_CONDOR\_JOB\_PIDS* is the id of
the job's own program. With no command, and a terminal for standard input, the
shell gets a terminal of the same size.

A cluster alone means its first job that is in the queue. Only the job's owner
may enter it. The session ends when the job does.

The traffic goes through the schedd, over the pool's own connections. OpenSSH is
used only with *-ssh*, with *-X*, or if _COMMAND_ begins with an option of ssh's;
the execute host then needs an *sshd* program, which is run for that session alone.

# OPTIONS

*-auto-retry*
	Wait for the job to start. A job that is held is not waited for.

*-ssh* _COMMAND_
	Run this client of OpenSSH's: *ssh*, *scp* or *sftp*, with any options of its
	own. Single quotes group words. For *scp*, any name stands for the job's host.

*-shells* _LIST_
	Run the first of these that the job has, or else */bin/sh*. The default is
	*$SHELL*.

*-keygen-options* _OPTIONS_
	Give these to *ssh-keygen*, for the key that an OpenSSH session gets.

*-remove-on-interrupt*
	Remove the job if SIGINT, SIGQUIT, SIGTERM or SIGHUP ends this command.

*-X*, *-x*
	Forward X11, or do not.

*-debug*
	Tell of each step on standard error.

*-name* _NAME_, *-pool* _HOST_[:_PORT_], *-address* _ADDRESS_
	Ask the schedd with this name, at this central manager; or the one at this
	address.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

That of the shell, the command or OpenSSH's client; 128 and the number of a signal
that has ended it. It is *1*, with a message, if the job cannot be entered or ends
first.

# EXAMPLES

	condor_ssh_to_job 12.0

	condor_ssh_to_job -auto-retry 12.0 -N -L 8888:localhost:8888

	condor_ssh_to_job -ssh scp 12.0 remote:model.pt .

	rsync -a -e condor_ssh_to_job 12.0:logs .

# DIFFERENCES FROM HTCONDOR

A session does not keep the slot of a job that has ended. A queue super user
cannot enter others' jobs, and a scheduler or local job cannot be entered. The
shell is no login shell, so that the job's *PATH* stays. *SSH\_TO\_JOB\_SSHD* is the
only knob for OpenSSH's programs.

# SEE ALSO

*condor_submit*(1), *condor_tail*(1), *ssh*(1)
