#!/usr/bin/env bash
# install-clients.sh FOLDER PACKAGE... makes FOLDER an environment with those packages of conda-forge,
# which every account can read. One that has them already is left as it is.
set -euo pipefail

folder=$1
shift
umask 022
mkdir -p "${folder%/*}"
exec {lock}>"$folder.lock"
flock "$lock"

if [[ -e $folder/.installed && $(<"$folder/.installed") == "$*" ]]; then
    exit 0
fi
echo "Installing $* in $folder" >&2
rm -rf "$folder"
micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
echo "$*" >"$folder/.installed"
