#!/usr/bin/env bash
# condor_pilot - lends this machine to a pool, without root, until it is idle or its time is up.
set -euo pipefail

programs=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# The seconds kept at the end of the time, for telling the schedds and removing the folder.
spare_s=10

token='' folder=${TMPDIR:-/tmp} settings='' logs='' cpus='' memory='' lifetime='' idle=600 notice=120

usage() {
    cat <<'HELP'
Usage: condor_pilot [OPTION]... TOKEN-FILE
Lends this machine to the token's pool, until it is idle or its time is up.

  -cpus COUNT                 offer that many cores
  -memory MB                  offer that much memory
  -idle SECONDS               leave after that long without a claim (600); 0 for never
  -lifetime SECONDS           be gone by then, if that is sooner than the Slurm job's end
  -notice SECONDS             give jobs that long to stop before then (120)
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

read_options() {
    local option
    while (($# > 0)); do
        option=${1/#--/-}
        case $option in
        -help | -h) usage && exit ;;
        -version) exec "$programs/condor_master" -version ;;
        -cpus | -memory | -idle | -lifetime | -notice)
            [[ ${2:-} =~ ^(0|[1-9][0-9]{0,8})$ ]] || fail "$1 needs a whole number, not \"${2:-}\""
            printf -v "${option#-}" %s "$2"
            ;;
        -dir) folder=${2:-} ;;
        -config) settings=${2:-/} ;;
        -logs) logs=${2:-} ;;
        -*) fail "there is no option $1; condor_pilot -help lists them" ;;
        *)
            [[ -z $token ]] || fail "give one token file, not both $token and $1"
            token=$1
            shift
            continue
            ;;
        esac
        [[ -n ${2:-} ]] || fail "$1 needs a value"
        shift 2
    done
    [[ -n $token ]] || fail "give a file with a token from \"condor_token_create -join execute\""
    [[ -f $token && -r $token ]] || fail "cannot read the token file $token"
    [[ -z $settings || (-f $settings && -r $settings) ]] || fail "cannot read -config $settings"
    ((EUID != 0)) || fail "a pilot runs the pool's jobs in its own account, so root starts none"
}

# Slurm says when the job ends in its environment only from release 23.02.
allocation_end() {
    local end
    if [[ -n ${SLURM_JOB_END_TIME:-} ]]; then
        echo "$SLURM_JOB_END_TIME"
    elif [[ -n ${SLURM_JOB_ID:-} ]]; then
        end=$(SLURM_TIME_FORMAT=%s squeue --noheader --jobs "$SLURM_JOB_ID" --format '%i %e') ||
            fail "squeue does not say when job $SLURM_JOB_ID ends"
        # An array's own id stands for all its tasks.
        awk -v task="_${SLURM_ARRAY_TASK_ID:-}\$" \
            '($1 !~ /_/ || $1 ~ task) && $2 ~ /^[0-9]+$/ { print $2; exit }' <<<"$end"
    fi
}

allocated_memory() {
    if [[ -n ${SLURM_MEM_PER_CPU:-} ]]; then
        echo $((SLURM_MEM_PER_CPU * SLURM_CPUS_ON_NODE))
    elif ((${SLURM_MEM_PER_NODE:-0} > 0)); then
        echo "$SLURM_MEM_PER_NODE"
    fi
}

# Sets `end` to the Unix time at which the machine has to be free, or to nothing.
plan_end() {
    end=$(allocation_end)
    if [[ -n $lifetime ]] && [[ -z $end || $((EPOCHSECONDS + lifetime)) -lt $end ]]; then
        end=$((EPOCHSECONDS + lifetime))
    fi
    if [[ -n $end ]] && ((end - EPOCHSECONDS <= notice + spare_s)); then
        fail "only $((end - EPOCHSECONDS)) seconds are left, and leaving takes" \
            "$((notice + spare_s)); ask for more time, or give a shorter -notice"
    fi
}

configure() {
    mkdir "$work/config.d"
    cat >"$CONDOR_CONFIG" <<CONFIG
LOCAL_DIR = $work
LOCAL_CONFIG_DIR = \$(LOCAL_DIR)/config.d
USER_CONFIG_FILE =
CONFIG
    cat >"$work/config.d/10-pilot.conf" <<CONFIG
SERVE_OTHER_USERS = true
FILESYSTEM_DOMAIN = $name
NUM_CPUS = ${cpus:-${SLURM_CPUS_ON_NODE:-}}
MEMORY = ${memory:-$(allocated_memory)}
STARTD_NOCLAIM_SHUTDOWN = $idle
STARTD_DEADLINE = $((${end:-$spare_s} - spare_s))
STARTD_DEADLINE_NOTICE = $notice
IsPilot = true
STARTD_ATTRS = \$(STARTD_ATTRS) IsPilot
# A job that has said how long it may take starts only if there is that much time.
START = (time() + (TARGET.AllowedJobDuration ?: TARGET.AllowedExecuteDuration ?: 0) \\
    <= MY.LeavingTime) =!= false
CONFIG
    [[ -z $settings ]] || cp "$settings" "$work/config.d/20-own.conf"
}

# The daemons' logs, which have the same warnings, go with the folder.
check_settings() {
    local findings status=0
    [[ -n $settings ]] || return 0
    findings=$("$programs/condor_config_val" -check 2>&1) || status=$?
    grep -E '^(ERROR|WARNING)' <<<"${findings//"$work/config.d/20-own.conf"/"$settings"}" >&2 || true
    return "$status"
}

clean_up() {
    if [[ -n $logs && -d $work/log ]] && mkdir -p "$logs"; then
        cp -R "$work/log" "$logs/$name" || true
    fi
    chmod -R u+rwX "$work" 2>/dev/null || true
    rm -rf "$work"
}

# A signal interrupts `wait`, which is then taken up again.
serve() {
    local master status=0
    "$programs/condor_master" -foreground &
    master=$!
    trap 'kill -TERM "$master" 2>/dev/null || true' TERM INT HUP
    until wait "$master"; do
        status=$?
        kill -0 "$master" 2>/dev/null || break
        status=0
    done
    grep -sho 'leaving the pool: .*' "$work/log/StartLog" || true
    return "$status"
}

read_options "$@"
plan_end
work=$(mktemp -d "$(realpath "$folder")/pilot.XXXXXX") || fail "cannot work in $folder"
trap clean_up EXIT
name=pilot-${SLURM_JOB_ID:-$$}-${work##*.}.$HOSTNAME
name=${name,,}

# Settings that are meant for another pool must not reach this one.
mapfile -t foreign_settings < <(compgen -e | grep -iE '^(_condor_|CONDOR_IDS$)')
unset "${foreign_settings[@]}"
export CONDOR_CONFIG=$work/condor_config

configure
check_settings
"$programs/condor_join" -name "$name" ${end:+-lifetime $((end - EPOCHSECONDS))} <"$token" >/dev/null
echo "joined the pool as $name"
serve
