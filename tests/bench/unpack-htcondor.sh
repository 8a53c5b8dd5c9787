#!/usr/bin/env bash
# unpack-htcondor.sh FOLDER unpacks Debian's HTCondor there, from the mirror that this machine uses,
# and installs nothing. Its programs are pointed at the C library that comes with them.
set -euo pipefail

root=$1
suite=trixie # the first release after bookworm that has HTCondor (23.9.6)

if [[ -e $root/.installed ]]; then
    exit 0
fi
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
if [[ -z $mirror ]]; then
    echo "HTCondor comes from a Debian mirror, and apt knows none. Run apt-get update," \
        "or measure Kuntur alone with --peer none." >&2
    exit 1
fi

echo "Unpacking HTCondor in $root" >&2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -p "$work/lists/partial" "$work/debs/partial" "$root/bin"
: >"$work/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
    >"$work/sources.list"
apt_get=(apt-get -qq --yes "-oDir::Etc::SourceList=$work/sources.list"
    -oDir::Etc::SourceParts=/dev/null "-oDir::State::Lists=$work/lists"
    "-oDir::State::status=$work/status" "-oDir::Cache::archives=$work/debs"
    -oDir::Cache::pkgcache= -oDir::Cache::srcpkgcache=)
"${apt_get[@]}" update
"${apt_get[@]}" install --download-only --no-install-recommends condor >/dev/null
for package in "$work"/debs/*.deb; do
    dpkg --extract "$package" "$root"
done

loaders=("$root"/usr/lib/*/ld-linux*.so.*)
for file in "$root"/usr/{bin,sbin}/condor_* "$root"/usr/libexec/condor/*; do
    if patchelf --print-interpreter "$file" >/dev/null 2>&1; then
        patchelf --set-interpreter "${loaders[0]}" "$file"
        patchelf --force-rpath --set-rpath "$root/usr/lib:${loaders[0]%/*}" "$file"
    fi
    if [[ ${file##*/} == condor_* ]]; then
        ln -sf "$file" "$root/bin/"
    fi
done
touch "$root/.installed"
