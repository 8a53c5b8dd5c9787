condor_dashboard(1)

# NAME

condor_dashboard - serve a live page of the pool, and its figures for Prometheus

# SYNOPSIS

*condor_dashboard* [_OPTION_]...

# DESCRIPTION

Prints an address, and serves pages there until it is interrupted. They show the
machines with their cores and memory as they are carved up, the queues by user,
shares against entitlement, and each job, cluster and DAG with what
*condor_why*(1) says and *condor_plot*(1) draws of it. An open page keeps itself
up to date. It loads nothing from elsewhere, and nothing can be changed from it.

The daemons are asked as the user who runs the command, so a page shows only
what that user may see. Whoever has the address sees the same. By default the
address is on 127.0.0.1 and holds a new random secret. It opens none of a job's
files, so it does not quote standard error as *condor_why* does. To look from
another computer, forward the port with *ssh -L*.

*metrics*, beneath the address, has the pool's figures in Prometheus's text
format. The secret may also be sent as a bearer token, and the path is then
*/metrics*.

# OPTIONS

*-port* _PORT_
	Listen on that port. By default it takes any free one.

*-listen* _ADDRESS_[:_PORT_]
	Listen there, such as on 0.0.0.0 or [::1]. It speaks plain HTTP, so put a
	proxy with TLS before it on a network that is not trusted.

*-secret-file* _FILE_
	Use the secret in that file, which is made if it is missing, so that the
	address outlasts a restart. A secret has 16 or more letters, digits, - and
	\_. A file that everyone can read is refused.

*-no-secret*
	Serve whoever can connect, which on loopback is every user of this host.
	There it answers only to *localhost* and to IP addresses, so that no web site
	can pose as it.

*-metrics-only*
	Serve the figures, and no page.

*-name* _NAME_
	Look in that schedd for a job whose id is typed in. Links lead to the jobs of
	every schedd.

*-pool* _HOST_[:_PORT_]
	Show that pool.

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	It was stopped with SIGINT or SIGTERM. A pool that is down does not stop it.

*1*
	It cannot listen, the secret's file is unusable, or the command line is
	wrong.

# EXAMPLES

Look at a pool from a laptop, by opening the address that this prints:

	ssh -t -L 8080:127.0.0.1:8080 login.example.org condor_dashboard -port 8080

Serve a Prometheus on the same host:

	condor_dashboard -metrics-only -port 9619 -secret-file /etc/prometheus/kuntur

# SEE ALSO

*condor_why*(1), *condor_plot*(1), *condor_status*(1), *condor_userprio*(1)
