#!/usr/bin/env bash
# build-rpm.sh ARCHIVE VERSION FOLDER builds the RPM package of those sources in that folder.
set -euo pipefail

archive=$(realpath "$1") version=$2 folder=$(realpath -m "$3")
options=(--define "_topdir $folder" --define "_sourcedir ${archive%/*}"
    --define "kuntur_version $version")

# Debian's rpm knows of no installed package.
if [[ -e /etc/debian_version ]]; then
    options+=(--nodeps --define "_dbpath $folder/database")
fi

rm -rf "$folder"
env -u MAKEFLAGS rpmbuild "${options[@]}" -bb "$(dirname "${BASH_SOURCE[0]}")/rpm/kuntur.spec"
