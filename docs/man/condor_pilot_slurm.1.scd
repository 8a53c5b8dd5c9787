condor_pilot_slurm(1)

# NAME

condor_pilot_slurm - submit pilots to Slurm

# SYNOPSIS

*condor_pilot_slurm* [_OPTION_]... _TOKEN-FILE_ [*--* _SBATCH-OPTION_...]

# DESCRIPTION

Submits a job array named _kuntur-pilot_, each task of which runs
*condor_pilot*(1) on one node. What follows *--* goes to *sbatch*(1), and says
how large and how long a pilot is.

The nodes have to see this program's folder and the token's file, and the token
has to last until the last pilot has started.

# OPTIONS

*-count* _COUNT_
	Submit that many, up to 9999. The default is 1.

*-idle* _SECONDS_, *-notice* _SECONDS_, *-dir* _FOLDER_, *-config* _FILE_, *-logs* _FOLDER_
	As for *condor_pilot*(1).

*-help*, *-version*
	Print the options, or the version.

# EXIT STATUS

*0*
	Slurm has taken the pilots.

*1*
	It has not.

# EXAMPLES

Borrow eight cores ten times over, for four hours:

	condor_pilot_slurm -count 10 pool.token -- -c 8 --mem 16G -t 4:00:00

# DIFFERENCES FROM HTCONDOR

HTCondor does this with _htcondor annex_.

# SEE ALSO

*condor_pilot*(1), *sbatch*(1)
