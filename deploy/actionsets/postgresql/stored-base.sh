#!/bin/bash -eu
# Reads a stored base Backup of either format. Format 1 is the file base.tar.gz, and format 2 is a manifest with parts.
# shellcheck disable=SC2006,SC2154 # Backticks, as in the other scripts. transfers.sh sets "workers".

progress restore 0
declare -A stored=()
files=`datasafed list /`
for file in $files; do stored[$file]=yes; done
parts=() total=0
if [[ -n ${stored[base.manifest]:-} ]]; then
  manifest=`datasafed pull base.manifest -`
  mapfile -t -s 1 parts <<<"$manifest"
  [[ ${manifest%%$'\n'*} == "rekindle-base 2 ${#parts[@]}" && ${#parts[@]} != 0 ]] ||
    fail "base.manifest is damaged, or is of a later format than 2, or the encryption key is not the Backup's."
  for at in "${!parts[@]}"; do
    printf -v part base.tar.zst.%07d $((at + 1))
    [[ ${parts[at]} =~ ^[0-9]+\ ([0-9]+)\ "$part"$ ]] || fail "base.manifest is damaged where it should list part $part."
    total=$((total + BASH_REMATCH[1]))
    [[ -n ${stored[$part]:-} ]] || fail "Part $part is missing from the Backup. Restore another Backup."
  done
elif [[ -z ${stored[base.tar.gz]:-} ]]; then
  fail "The Backup's folder has neither base.manifest nor base.tar.gz. The Backup did not finish, or its files were removed."
else
  # Format 1 is one stream, whose bytes are not counted.
  progress restore
fi

# Takes a line of the manifest, and the file to keep the part in.
fetch_part() {
  local part=${1##* } found
  found=`datasafed pull "$part" - | tee "$2" | cksum` || fail "Part $part could not be fetched."
  [[ "$found $part" == "$1" ]] ||
    fail "Part $part is damaged or is another file: its checksum and size are $found, and should be ${1% *}. Restore another Backup."
}

# Reads the whole Backup, and writes nothing.
check_base() {
  local line bytes done=0
  ((${#parts[@]})) || datasafed pull base.tar.gz - | gzip --test
  for line in "${parts[@]}"; do
    progress verify "$done" "$total"
    in_parallel fetch_part "$line" /dev/null
    read -r _ bytes _ <<<"$line"
    done=$((done + bytes))
  done
  await_all
}

# Prints the parts in order, while the next few are fetched into the given folder.
join_parts() {
  local at ahead=0 bytes done=0
  for at in "${!parts[@]}"; do
    progress restore "$done" "$total"
    for (( ; ahead < ${#parts[@]} && ahead <= at + workers; ahead++)); do
      in_parallel fetch_part "${parts[ahead]}" "$1/$ahead" >&2
    done
    await_oldest || exit 1
    cat "$1/$at" || exit 2
    rm "$1/$at"
    read -r _ bytes _ <<<"${parts[at]}"
    done=$((done + bytes))
  done
}

# Unpacks the Backup into the current folder. It takes an empty folder for the parts that wait their turn.
unpack_base() {
  if ((${#parts[@]})); then
    # tar's and zstd's complaints about a stream that was cut short would hide the name of the part that cut it.
    join_parts "$1" | { zstd --quiet --decompress | tar --extract --numeric-owner --blocking-factor=512 --read-full-records; } 2>"$1/errors" ||
      { ((PIPESTATUS[0] == 1)) || cat "$1/errors" >&2; exit 1; }
  else
    datasafed pull base.tar.gz - | gzip --decompress | tar --extract --numeric-owner
  fi
}
