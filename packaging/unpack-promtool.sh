#!/usr/bin/env bash
# unpack-promtool.sh FILE takes promtool out of Debian's package, unless the machine has one. The
# package is not installed, since that would start a Prometheus server.
set -euo pipefail

if [[ -x $1 ]] || command -v promtool >/dev/null || ! command -v apt-get >/dev/null; then
    exit 0
fi

# Newer releases have it in a package of its own.
package=$(apt-cache show promtool 2>/dev/null | sed -n '1s/^Package: //p' || true)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

echo "Unpacking promtool from the package ${package:=prometheus} as $1"
if (cd "$folder" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"); then
    dpkg-deb --extract "$folder"/*.deb "$folder/root"
    install -D "$folder/root/usr/bin/promtool" "$1"
else
    echo "It could not be fetched, so the test that needs it will be skipped." >&2
fi
