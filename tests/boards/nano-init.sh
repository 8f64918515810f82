#!/bin/bash
# The first process of the emulated Nano. It starts sshd and nothing else.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mkdir -p /dev/pts /dev/shm /run/sshd /home/jetson
busybox mount -t proc none /proc
busybox mount -t sysfs none /sys
busybox mount -t devpts none /dev/pts
busybox mount -t tmpfs none /dev/shm
ln -s /proc/self/fd /dev/fd
chown root /run/sshd /etc/ssh/ssh_host_ed25519_key
chown jetson:jetson /home/jetson
chmod 1777 /tmp
ldconfig
busybox ifconfig lo up
# qemu forwards its port to this address.
busybox ifconfig eth0 10.0.2.15
/usr/sbin/sshd -D -e &
# While it waits, the shell collects the orphans that the first process inherits.
wait
