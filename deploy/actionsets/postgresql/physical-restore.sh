#!/bin/bash -eu
# Unpacks a base Backup into DATA_DIR, verifies it, and prepares it for its role.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

. ./common.sh
. ./transfers.sh
if ! mkdir -p "$DATA_DIR" || [[ $EUID != 0 && ! -O $DATA_DIR ]]; then
  fail "User $EUID cannot own $DATA_DIR, which is left alone. Annotate the Restore with rekindle.dev/run-as: root."
fi
cd "$DATA_DIR"
[[ `df --output=target . | tail -1` != / ]] || fail "DATA_DIR $DATA_DIR is on no claim. Make it match the method's targetVolumes."

# The marker shows that whatever is here was left by an earlier try of this script.
overwrites=
if [[ ! -e .rekindle-restoring && -n `ls -A -I lost+found` ]]; then
  [[ ${REKINDLE_OVERWRITE:-} == true ]] || fail "$DATA_DIR is not empty, and is left alone."
  overwrites=yes
  trap 'echo "The Backup cannot be read, so $DATA_DIR is left as it was." >&2' EXIT
fi
. ./stored-base.sh
. ./replay.sh
[[ -z $overwrites ]] || check_base
trap - EXIT
touch .rekindle-restoring
# Without its control file, what is left of the old database cannot be started.
rm -f global/pg_control
find . -mindepth 1 ! -path './lost+found*' ! -name .rekindle-restoring -delete

# The kernel leaves the disk idle for up to 30 s. It should write while the processor unpacks and verifies.
write_early() {
  local until=$((SECONDS + 30))
  while sleep 0.2 && [[ -e .rekindle-parts ]] && ((SECONDS < until)); do
    find base -type f -size +8M -exec sync --data {} + 2>/dev/null || true
  done
}
mkdir .rekindle-parts
write_early &
unpack_base .rekindle-parts
rm -r .rekindle-parts
progress verify
in_parallel sync --file-system .
pg_verifybackup --quiet --ignore=.rekindle-restoring --ignore=lost+found .
await_all
rm -rf backup_manifest standby.signal rekindle_wal "$work"
chown --reference=PG_VERSION .
chmod 700 .

set_settings_aside
case ${REKINDLE_ROLE:-} in
  Primary)
    # A base holds no WAL but its own.
    supply() { false; }
    promote "`sed -n 's/^START TIMELINE: //p' backup_label`" "recovery_target = immediate"
    ;;
  Standby)
    # Without a fork, the base is of the history that the primary is in now.
    if [[ -n ${REKINDLE_FROM_PRIMARY:-} ]]; then
      read_fork
      join_primary
    else
      mark_as_standby
      put_settings_back </dev/null
    fi
    ;;
  *)
    # A primary starts a new timeline, so that its WAL cannot be mistaken for what its source wrote next.
    # A standby needs none of this and would not remove recovery.signal, so its first look for WAL clears it all away.
    create recovery.signal </dev/null
    put_settings_back <<'END'
restore_command = 'if [ -e standby.signal ] && [ -e recovery.signal ]; then rm recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf; kill -HUP `head -1 postmaster.pid`; fi; false' # rekindle
recovery_end_command = 'rm -f recovery.signal; sed -i "/# rekindle/d" postgresql.auto.conf' # rekindle
END
    ;;
esac
rm .rekindle-restoring
