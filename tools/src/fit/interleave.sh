#!/bin/sh
# interleave.sh LINKER FLAGS COMMAND...
# Runs COMMAND while LINKER repeats the calibration link on the same core, and appends the CPU times of those links to
# calibration.txt. On a shared host, the speed of a core varies by 50% within seconds; this way both see the same speed.
set -eu
linker=$1 flags=$2
shift 2
taskset -pc "$(cut -d' ' -f39 /proc/$$/stat)" $$ >/dev/null
(until [ -e finished ] && [ -s calibration.txt ]; do
  # shellcheck disable=SC2086
  nice -n 3 time -a -o calibration.txt -f '%U %S' "$linker" $flags calibration -o calibration.out || exit
done) &
trap 'touch finished; wait' EXIT
"$@"
