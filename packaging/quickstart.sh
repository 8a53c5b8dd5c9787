#!/usr/bin/env bash
# quickstart.sh FOLDER starts the caller's personal pool from the programs in that folder, unless it
# is running, and shows an example job's way through it.
set -euo pipefail

programs=$(realpath "$1")
examples=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../etc/examples")
pool=${HOME:?has to name the folder in which to keep the pool}/.kuntur
already_running=3 # an exit status of condor_master

fail() {
    echo "ERROR: $*" >&2
    exit 1
}

# Prints a command as if it were typed, and runs it.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

# Settings that are meant for another pool must not reach this one.
mapfile -t foreign_settings < <(compgen -e | grep -iE '^(_condor_|CONDOR_(CONFIG|IDS)$)')
unset "${foreign_settings[@]}"
PATH=$programs:$PATH

if [[ ! -O $HOME ]]; then
    fail "HOME is $HOME, which is not a folder of yours; with sudo or su, use -H or -l"
fi
[[ -d $pool ]] || mkdir -m 700 "$pool"
if [[ ! -e $pool/condor_config ]]; then
    cat >"$pool/condor_config" <<'CONFIG'
# The configuration of your personal pool, which needs no settings. `condor_config_val -dump` shows
# the defaults. After a change, stop the pool with `condor_off -master` and run `condor_master`.
# While this file exists, your commands use this pool, not one in /etc/condor.
#
# NUM_CPUS = 4
# MEMORY = 8192
CONFIG
fi

status=0
said=$(condor_master 2>&1) || status=$?
case $status in
0) echo "${said:+$said$'\n'}Started your personal pool, which keeps its files in $pool." ;;
"$already_running") echo "Your personal pool in $pool is running already." ;;
*) fail "the pool did not start: ${said#ERROR: }" ;;
esac

mkdir -p "$pool/example"
show cd "$pool/example"
rm -f hello.log
show condor_submit "$examples/hello.sub"
show condor_q
show condor_wait -wait 60 hello.log ||
    fail "the example has not finished; give its id to $programs/condor_why, which says why"
show cat hello.*.out

cat <<ADVICE

The pool is running. To have its commands at hand:
    export PATH=$(printf %q "$programs"):\$PATH
ADVICE
if ((${#foreign_settings[@]} > 0)); then
    echo "    unset ${foreign_settings[*]}"
fi
cat <<ADVICE
To submit a job of your own, copy the example and edit it:
    cp $(printf %q "$examples/hello.sub") my.sub
    condor_submit my.sub
To stop the pool (condor_master starts it again):
    condor_off -master
ADVICE
