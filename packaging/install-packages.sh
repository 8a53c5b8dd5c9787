#!/usr/bin/env bash
# install-packages.sh PURPOSE... installs what debian-packages.txt lists for those purposes and the
# machine lacks. It says so first, and does nothing if nothing is missing.
set -euo pipefail

list=$(dirname "${BASH_SOURCE[0]}")/debian-packages.txt
purposes=" $* "

wanted() {
    local purpose packages
    while read -r purpose packages; do
        if [[ -n $purpose && $purposes == *" $purpose "* ]]; then
            tr -s ' ' '\n' <<<"$packages"
        fi
    done <"$list"
}

missing() {
    local installed package name
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
    while read -r package; do
        name=${package%\?}
        if [[ $'\n'$installed$'\n' == *$'\n'"installed $name"$'\n'* ]]; then
            continue
        fi
        if [[ $package == "$name" ]] || apt-cache show "$name" >/dev/null 2>&1; then
            echo "$name"
        fi
    done < <(wanted)
}

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so install the likes of these: $(wanted | tr -d '?' | xargs)" >&2
    exit 0
fi

mapfile -t packages < <(missing)
if ((${#packages[@]} == 0)); then
    exit 0
fi

apt_get=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
if ((EUID == 0)); then
    echo "Installing these missing packages: ${packages[*]}"
elif command -v sudo >/dev/null; then
    echo "Installing these missing packages, with sudo: ${packages[*]}"
    apt_get=(sudo "${apt_get[@]}")
else
    echo "Packages are missing, and so is sudo. Have root run this, then try again:" >&2
    echo "    apt-get update && apt-get install ${packages[*]}" >&2
    exit 1
fi

# A source that is out of reach need not be one that has these packages.
"${apt_get[@]}" update || true
mapfile -t packages < <(missing)
if ! "${apt_get[@]}" install --yes --no-install-recommends "${packages[@]}" >/dev/null; then
    echo "The packages were not installed. Have root run this, then try again:" >&2
    echo "    apt-get update && apt-get install ${packages[*]}" >&2
    exit 1
fi
