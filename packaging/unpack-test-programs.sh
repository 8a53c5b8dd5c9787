#!/usr/bin/env bash
# Unpacks Apptainer, a registry and sshd for the tests, into a folder that every account can read.
# None is installed, since the last two would then start as services. The tests that need a program
# which cannot be had are skipped.
set -euo pipefail
umask 022

if ((EUID == 0)); then
    cache=/var/cache/kuntur-test-programs
else
    cache=$HOME/.cache/kuntur-test-programs
fi
mkdir -p "$cache"
exec 9<"$cache"
flock 9

# from_debian PACKAGE PROGRAM
from_debian() {
    local draft=$cache/draft
    if [[ -x $cache/${2##*/} ]] || ! command -v apt-get >/dev/null; then
        return
    fi
    echo "Unpacking ${2##*/} from the package $1 in $cache"
    rm -rf "$draft"
    mkdir "$draft"
    if (cd "$draft" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1"); then
        dpkg-deb --extract "$draft"/*.deb "$draft/root"
        mv "$draft/root/$2" "$cache"
    fi
    rm -rf "$draft"
}

from_debian docker-registry usr/bin/docker-registry
from_debian openssh-server usr/sbin/sshd

# Its files name the folder that they are in, so they cannot be moved there when they are whole.
if [[ ! -e $cache/apptainer/is-whole ]] && command -v micromamba >/dev/null; then
    echo "Unpacking Apptainer from conda-forge in $cache"
    rm -rf "$cache/apptainer"
    if micromamba create -q -y -p "$cache/apptainer" -c conda-forge apptainer >/dev/null; then
        touch "$cache/apptainer/is-whole"
    fi
fi
