#!/bin/bash -eu
# Unpacks a base Backup into DATA_DIR, and verifies it.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
. ./datasafed-env.sh
if ! mkdir -p "$DATA_DIR" || [[ $EUID != 0 && ! -O $DATA_DIR ]]; then
  echo "User $EUID cannot own $DATA_DIR, which is left alone. Annotate the Restore with rekindle.dev/run-as: root." >&2
  exit 1
fi
cd "$DATA_DIR"
if [[ `df --output=target . | tail -1` == / ]]; then
  echo "DATA_DIR $DATA_DIR is on no claim. Make it match the method's targetVolumes." >&2
  exit 1
fi
# The marker shows that whatever is here was left by an earlier try of this script.
if [[ ! -e .rekindle-restoring && -n `ls -A -I lost+found` ]]; then
  if [[ ${REKINDLE_OVERWRITE:-} != true ]]; then
    echo "$DATA_DIR is not empty, and is left alone." >&2
    exit 1
  fi
  if ! datasafed pull base.tar.gz - | gzip --test; then
    echo "The Backup cannot be read, so $DATA_DIR is left as it was." >&2
    exit 1
  fi
fi
touch .rekindle-restoring
find . -mindepth 1 ! -path './lost+found*' ! -name .rekindle-restoring -delete

datasafed pull base.tar.gz - | gzip --decompress | tar --extract --numeric-owner
pg_verifybackup --quiet --ignore=.rekindle-restoring --ignore=lost+found .
rm -rf backup_manifest standby.signal rekindle_wal
# A primary starts a new timeline, so that its WAL cannot be mistaken for what its source wrote next.
# A standby needs none of this and would not remove recovery.signal, so its first look for WAL clears it all away.
sed -i '/# rekindle/d' postgresql.auto.conf
cat >>postgresql.auto.conf <<'END'
restore_command = 'if [ -e standby.signal ] && [ -e recovery.signal ]; then rm recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf; kill -HUP `head -1 postmaster.pid`; fi; false' # rekindle
recovery_end_command = 'rm -f recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
END
touch recovery.signal
chown --reference=PG_VERSION . recovery.signal postgresql.auto.conf
chmod 700 .
rm .rekindle-restoring
