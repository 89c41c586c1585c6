#!/bin/sh
# ask.sh [MODEL]: a reducer's test. It leaves the model with passwatch, and exits as it is told.
set -eu
desk=${0%/*}
cp -- "${1:-$PASSWATCH_MODEL}" "$desk/$$.model"
mkfifo "$desk/$$"
exec 3<>"$desk/$$"
printf %010d $$ >"$desk/questions"
read -r status <&3
exit "$status"
