# shellcheck shell=bash
# Completion of Kuntur's commands in bash. Options come from each command's own -help.

_kuntur_options() {
    "$1" -help 2>/dev/null | sed -nE 's/^  (-[[:alnum:]_-]+(, -[[:alnum:]_-]+)*).*/\1/p' | tr -d ,
}

# A pool that does not answer must not hold the prompt up.
_kuntur_ask() {
    timeout 2 "$@" 2>/dev/null
}

_kuntur_operands() {
    local folder=${1%"${1##*/}"}

    case ${1##*/} in
    condor_q | condor_rm | condor_hold | condor_release | condor_suspend | condor_continue | \
        condor_prio | condor_qedit | condor_tail | condor_vacate_job | condor_transfer_data | \
        condor_plot | condor_ssh_to_job)
        _kuntur_ask "${folder}condor_q" -limit 1000 -format '%d.' ClusterId -format '%d\n' ProcId
        ;;
    condor_watch_q)
        _kuntur_ask "${folder}condor_q" -limit 1000 -af ClusterId | uniq
        ;;
    condor_status | condor_drain | condor_vacate | condor_on | condor_off | condor_restart | \
        condor_reconfig)
        _kuntur_ask "${folder}condor_status" -master -af Name
        ;;
    condor_why)
        _kuntur_ask "${folder}condor_q" -limit 1000 -format '%d\n' ClusterId \
            -format '%d.' ClusterId -format '%d\n' ProcId | sort -u
        _kuntur_ask "${folder}condor_history" -limit 20 -af ClusterId | sort -u
        _kuntur_ask "${folder}condor_status" -master -af Name
        ;;
    condor_config_val)
        _kuntur_ask "$1" -dump | sed -n 's/ =.*//p'
        ;;
    esac
}

# Not `compgen -W`, which would expand what a machine calls itself.
_kuntur() {
    local program=$1 typed=$2 word words

    if [[ ${program##*/} == condor_run && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        # What follows is the command's own: its name, and then files.
        words=$([[ ${3-} == -- && -n $typed ]] && compgen -c -- "$typed")
    elif [[ $typed == -* ]]; then
        words=$(_kuntur_options "$program")
    else
        words=$(_kuntur_operands "$program")
    fi
    COMPREPLY=()
    while read -r word; do
        if [[ $word == "$typed"* && $word =~ ^[[:alnum:]_.@-]+$ ]]; then
            COMPREPLY+=("$word")
        fi
    done <<<"${words// /$'\n'}"
}

complete -o default -F _kuntur @COMMANDS@
