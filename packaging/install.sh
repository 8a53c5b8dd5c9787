#!/usr/bin/env bash
# install.sh BUILD installs what has been built there under $DESTDIR$PREFIX, for `make install`.
# It keeps an existing configuration, and replaces no command that is not Kuntur's.
set -euo pipefail
umask 022

build=$1
source=$(dirname "${BASH_SOURCE[0]}")/..
prefix=${PREFIX:?has to name a folder}
prefix=${prefix%/}
root=${DESTDIR:-}$prefix
programs=libexec/kuntur

fail() {
    echo "ERROR: $*" >&2
    exit 1
}

# It is written into units and configuration, where other characters have meanings.
[[ $prefix =~ ^(/[[:alnum:]_.+-]+)+$ ]] ||
    fail "PREFIX is \"$PREFIX\"; give a folder's full path, in letters, digits and _ . + - /"
if [[ ! $PORT =~ ^[1-9][0-9]{0,4}$ ]] || ((PORT > 65535)); then
    fail "PORT is \"$PORT\"; give a number from 1 to 65535"
fi

# Only in /usr does Kuntur take HTCondor's names and places.
if [[ $prefix == /usr ]]; then
    unit=condor config_dir=/etc/condor local_dir=/var/lib/condor log_dir=/var/log/condor
else
    unit=kuntur config_dir=$prefix/etc/condor
    local_dir=$prefix/var/lib/condor log_dir=$prefix/var/log/condor
fi

# The programs that users and jobs call by name, besides the master.
commands=()
for path in "$build"/bin/c{ondor,lassad}_*; do
    name=${path##*/}
    if [[ $name == condor_dagman || ! -d $source/daemons/${name#condor_} ]]; then
        commands+=("$name")
    fi
done

fill_in() {
    sed -e "s|@PREFIX@|$prefix|g; s|@CONFIG_DIR@|$config_dir|g; s|@LOCAL_DIR@|$local_dir|g" \
        -e "s|@COMMANDS@|condor_master ${commands[*]}|" "$source/packaging/$1" |
        install -D -m 644 /dev/stdin "$root/$2"
}

refuse_to_overwrite() {
    local link
    for link in sbin/condor_master "${commands[@]/#/bin/}"; do
        if [[ -e $root/$link && ! $root/$link -ef $root/$programs/${link##*/} ]]; then
            fail "$root/$link is not Kuntur's, so nothing is installed; to run beside HTCondor," \
                "choose another PREFIX, such as /opt/kuntur"
        fi
    done
}

# They are renamed into place, so that a running pool never starts half of one.
install_programs() {
    local drafts=$root/$programs/.new
    install -D -t "$drafts" "$build"/bin/*
    chmod 644 "$drafts"/*.so
    mv -f -t "$root/$programs" "$drafts"/*
    rmdir "$drafts"
    mkdir -p "$root"/{bin,sbin}
    ln -sf -t "$root/bin" "${commands[@]/#/../$programs/}"
    ln -sf -t "$root/sbin" "../$programs/condor_master"
}

install_manual() {
    local section
    for section in 1 5 7 8; do
        install -D -m 644 -t "$root/share/man/man$section" "$build"/man/*."$section"
    done
    install -D -m 644 -t "$root/share/doc/kuntur" "$source/README.md"
    install -D -m 644 -t "$root/share/doc/kuntur/docs" "$source"/docs/*.{md,svg}
}

install_samples() {
    mkdir -p "$root/share/kuntur"
    cp -R "$source"/etc/{roles,examples} "$root/share/kuntur"
    chmod -R u=rwX,go=rX "$root/share/kuntur"
}

install_completion() {
    local folder=share/bash-completion/completions name
    fill_in completion.sh "$folder/kuntur"
    for name in condor_master "${commands[@]}"; do
        ln -sf kuntur "$root/$folder/$name"
    done
}

install_units() {
    fill_in systemd/system.service "lib/systemd/system/$unit.service"
    fill_in systemd/user.service "lib/systemd/user/$unit.service"
    fill_in systemd/sysusers.conf lib/sysusers.d/kuntur.conf
}

install_configuration() {
    local file=${DESTDIR:-}$config_dir/condor_config
    mkdir -p "${DESTDIR:-}$config_dir/config.d" "${DESTDIR:-}$local_dir"
    if [[ -e $file ]]; then
        echo "Keeping $file as it is."
        return
    fi
    cat "$source/etc/condor_config" - >"$file" <<CONFIG

LOCAL_DIR = $local_dir
LOG = $log_dir
COLLECTOR_PORT = $PORT
CONFIG
}

refuse_to_overwrite
install_programs
install_manual
install_samples
install_completion
install_units
install_configuration
echo "Installed in $root. Its share/doc/kuntur/docs/installing.md says how to start a pool."
