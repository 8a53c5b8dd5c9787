#!/usr/bin/env bash
# pack.sh PROGRAMS FOLDER makes a folder that runs a pilot from wherever it is copied to, with
# every library that the programs need but the C library, which has to be the host's own.
set -euo pipefail

programs=$1 folder=$2
wanted=(condor_{pilot,pilot_slurm,join,master,router,startd,starter,chirp,gpu_discovery}
    condor_{config_val,who,version} curl_plugin kuntur_{images,plugins,sshd,usher}
    kuntur_{passwd,tls}.so)
of_the_c_library='/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv)\.so[.0-9]*)$'

rm -rf "$folder"
mkdir -p "$folder/lib"
cp "$(dirname "${BASH_SOURCE[0]}")/../../LICENSE" "$folder"
for name in "${wanted[@]}"; do
    install "$programs/$name" "$folder"
    if [[ $name == condor_pilot* || $name == kuntur_usher ]]; then
        continue
    fi
    ldd "$programs/$name" | awk '$2 == "=>" { print $3 }' | { grep -vE "$of_the_c_library" || true; } |
        xargs -r cp -u -t "$folder/lib"
    strip "$folder/$name"
    # Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
    patchelf --force-rpath --set-rpath "\$ORIGIN/lib" "$folder/$name"
done
chmod -R u=rwX,go=rX "$folder"
echo "$folder runs a pilot from wherever it is copied to."
