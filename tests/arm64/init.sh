#!/busybox sh
# shellcheck shell=dash
# The guest's first process. It runs /stage/job on the disk's root, and turns the machine off.
for module in /modules/*; do /busybox insmod "$module"; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -r -t ext4 /dev/vda /root
for system in devtmpfs:dev proc:proc sysfs:sys tmpfs:mnt tmpfs:tmp; do
    /busybox mount -t "${system%:*}" none "/root/${system#*:}"
done
/busybox mkdir /root/dev/shm /root/mnt/tools /root/mnt/home
/busybox cp -a /stage/. /root/mnt/
echo 2 >/root/proc/sys/kernel/perf_event_paranoid
export PATH=/mnt:/usr/bin:/mnt/tools HOME=/mnt/home
exec /busybox switch_root /root /bin/sh -c 'busybox --install -s /mnt/tools; cd /mnt; sh job; poweroff -f'
