#!/usr/bin/env bash
# condor_pilot_slurm - submits pilots to Slurm, each of which runs condor_pilot on one node.
set -euo pipefail

programs=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
count=1 token='' pilot_options=()

usage() {
    cat <<'HELP'
Usage: condor_pilot_slurm [OPTION]... TOKEN-FILE [-- SBATCH-OPTION...]
Submits pilots to Slurm. Each lends what Slurm gives it to the token's pool.

  -count COUNT                submit that many (1)
  -idle SECONDS               leave after that long without a claim (600); 0 for never
  -notice SECONDS             give jobs that long to stop before the time is up (120)
  -dir FOLDER                 work in a new folder there, in place of $TMPDIR or /tmp
  -config FILE                add these settings
  -logs FOLDER                keep the daemons' logs there
  -help                       print this and exit
  -version                    print the version and exit
HELP
}

fail() {
    echo "ERROR: $*" >&2
    exit 1
}

while (($# > 0)) && [[ $1 != -- ]]; do
    option=${1/#--/-}
    case $option in
    -help | -h) usage && exit ;;
    -version) exec "$programs/condor_master" -version ;;
    -count)
        [[ ${2:-} =~ ^[1-9][0-9]{0,3}$ ]] || fail "$1 needs a number from 1 to 9999, not \"${2:-}\""
        count=$2
        ;;
    -idle | -notice)
        [[ ${2:-} =~ ^(0|[1-9][0-9]{0,8})$ ]] || fail "$1 needs a whole number, not \"${2:-}\""
        pilot_options+=("$option" "$2")
        ;;
    -dir | -config | -logs)
        [[ -n ${2:-} ]] || fail "$1 needs a value"
        [[ $option != -config || -r $2 ]] || fail "cannot read -config $2"
        pilot_options+=("$option" "$(realpath -ms "$2")")
        ;;
    -*) fail "there is no option $1; those for sbatch go after --" ;;
    *)
        [[ -z $token ]] || fail "give one token file, not both $token and $1"
        token=$1
        shift
        continue
        ;;
    esac
    shift 2
done
shift $(($# > 0))

[[ -n $token ]] || fail "give a file with a token from \"condor_token_create -join execute\""
[[ -f $token && -r $token ]] || fail "cannot read the token file $token"
command -v sbatch >/dev/null || fail "sbatch is not on PATH; run this where Slurm jobs are submitted"

# Slurm keeps a job's script, so it gets the token's path and never the token.
sbatch --job-name=kuntur-pilot --nodes=1 --ntasks=1 --no-requeue --array="1-$count" "$@" <<SCRIPT
#!/usr/bin/env bash
exec $(printf '%q ' "$programs/condor_pilot" "${pilot_options[@]}" "$(realpath "$token")")
SCRIPT
