#!/usr/bin/env bash
# build-deb.sh ARCHIVE VERSION FOLDER builds the Debian package of those sources in that folder.
set -euo pipefail

archive=$1 version=$2 folder=$3

# Whoever builds a package answers for it. The field has to be there even if nobody is known.
name=${DEBFULLNAME:-$(git config user.name 2>/dev/null || echo "No maintainer")}
address=${DEBEMAIL:-$(git config user.email 2>/dev/null || echo "none@local-build.invalid")}
maintainer="$name <$address>"

rm -rf "$folder"
mkdir -p "$folder"
tar -xf "$archive" -C "$folder"
cd "$folder/kuntur-$version"
cp -R packaging/debian debian
sed -i "/^Source:/a Maintainer: $maintainer" debian/control
cat >debian/changelog <<CHANGELOG
kuntur ($version) unstable; urgency=medium

  * Kuntur $version.

 -- $maintainer  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
CHANGELOG

env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign
lintian --fail-on error,warning ../*.changes
echo "Built $(realpath ../kuntur_*.deb), in which lintian finds no fault."
echo "Its maintainer is $maintainer; DEBFULLNAME and DEBEMAIL name another."
