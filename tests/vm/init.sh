#!/boot/busybox sh
# shellcheck shell=dash
# The first process of run.sh's machine.
/boot/busybox --install -s /boot
export PATH=/boot

mkdir -p /proc /sys /dev /usr /source /tmp /run /var/tmp /var/log /root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
mount -t cgroup2 cgroup2 /sys/fs/cgroup
echo +memory +cpu >/sys/fs/cgroup/cgroup.subtree_control

depmod
for module in virtio_pci virtio_blk 9pnet_virtio 9p crc32c_generic ext4 fuse; do
    modprobe -q $module
done
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 usr /usr
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 source /source
mount -t ext4 /dev/vda /tmp
chmod 755 /
chmod 1777 /tmp /var/tmp
for folder in bin sbin lib lib64; do
    rm -rf "/${folder:?}"
    ln -s usr/$folder /$folder
done
hostname guest
ip link set lo up

echo "Linux $(uname -r), with the v2 controllers $(cat /sys/fs/cgroup/cgroup.controllers)"
cd /source && env -i PATH=/usr/bin:/usr/sbin HOME=/root LANG=C.UTF-8 /bin/bash /command 2>&1 | cat
poweroff -f
