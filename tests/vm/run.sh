#!/usr/bin/env bash
# run.sh FOLDER COMMAND... runs a command as root in a virtual machine with Debian's kernel and only
# cgroup v2, and exits with its status. FOLDER keeps the kernel. The machine has no network, and sees
# this host's /usr and the current folder, read-only. It is emulated, so it needs no privilege.
set -euo pipefail

mkdir -p "$1"
work=$(realpath "$1")
shift
here=$(dirname "${BASH_SOURCE[0]}")
root=$work/root

fetch_kernel() {
    local package
    package=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p')
    (cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
    dpkg -x "$work/$package"_*.deb "$work/kernel.new"
    rm "$work/$package"_*.deb
    mv "$work/kernel.new" "$work/kernel"
}

make_root() {
    local modules
    modules=$(find "$work/kernel" -path '*/lib/modules/*' -type d -prune)
    rm -rf "$root"
    mkdir -p "$root"/{boot,etc,"lib/modules/${modules##*/}"}
    cp /bin/busybox "$root/boot/"
    cp "$here/init.sh" "$root/init"
    find "$modules" -regextype egrep -regex \
        '.*/(virtio(_ring|_pci.*|_blk)?|9p.*|netfs|fscache|ext4|jbd2|mbcache|crc16|crc32c_generic|fuse)\.ko.*' \
        -exec cp {} "$root/lib/modules/${modules##*/}/" \;
    getent passwd root games nobody >"$root/etc/passwd"
    getent group root games nogroup >"$root/etc/group"
    echo "127.0.0.1 localhost guest" >"$root/etc/hosts"
    # shellcheck disable=SC2016
    echo "${*@Q};" 'echo "The command exited with $?"' >"$root/command"
    (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initrd"
}

[[ -d $work/kernel ]] || fetch_kernel
make_root "$@"
trap 'rm -f "$work/disk"' EXIT
truncate -s 8G "$work/disk"
/sbin/mkfs.ext4 -q -F "$work/disk"

share=security_model=none,readonly=on,multidevs=remap
timeout --foreground "${VM_SECONDS:-1800}" qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 4G \
    -nodefaults -display none -serial stdio -no-reboot \
    -kernel "$work"/kernel/boot/vmlinuz-* -initrd "$work/initrd" \
    -append "console=ttyS0 quiet loglevel=2 panic=-1 mitigations=off cgroup_no_v1=all" \
    -drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" \
    -virtfs "local,path=/usr,mount_tag=usr,$share" \
    -virtfs "local,path=$PWD,mount_tag=source,$share" </dev/null | tee "$work/console"
grep -q '^The command exited with 0\b' "$work/console"
