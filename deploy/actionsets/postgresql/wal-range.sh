#!/bin/bash -eu
# For rekindle import: prints the report that the archiver of a stored log would give. It only reads the repository.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, as in the other scripts.

. ./common.sh
. ./stored-wal.sh
cd "`mktemp -d`"
files=`datasafed list /`
grep -qx range <<<"$files" || fail "The folder has no file named range, so it holds no WAL of this ActionSet."
range=`datasafed pull range -`
read -r start last system position <<<"$range"
[[ $start =~ ^[0-9]+$ && $last =~ ^[0-9A-F]{24}$ && $system =~ ^[0-9]+$ ]] || fail "The file named range is damaged."

# An archiver that outlived its server has recorded where the log ends.
end=
if grep -qx last-position <<<"$files"; then
  ending=`datasafed pull last-position -`
  read -r recorded _ _ since <<<"$ending"
  [[ $since != "$position" ]] || end=$recorded
fi

# The stored files of the segments up to the last one, newest first.
files=`list_wal | awk -v last="$last" 'length($1) == 24 && ($1 "") <= (last "") { print $2 }' | tac`
[[ $files == "$last"* ]] || fail "WAL segment $last is missing from the archive."
fetch() { fetch_wal "$1" "${1:0:24}"; }
# Prints the time of the first or the last commit in the first of these segments that has one, in nanoseconds.
commit_time() {
  local pick=$1 file time
  for file in "${@:2}"; do
    fetch "$file"
    # pg_waldump always ends with an error, where the segment or its written part ends.
    time=`{ pg_waldump --rmgr=Transaction "${file:0:24}" 2>/dev/null || true; } |
      sed -n 's/.*desc: COMMIT \([0-9-]* [0-9:.]* UTC\).*/\1/p' | sort | sed -n "$pick"`
    rm "${file:0:24}"
    [[ -z $time ]] || { date --date="$time" +%s%N; return; }
  done
  fail "The stored WAL holds no commit, so no moment can be restored."
}

# Recovery stops at the first commit after its target, so the log ends at the last whole second before its last commit.
if [[ -z $end ]]; then
  # shellcheck disable=SC2016,SC2086 # The dollar sign is sed's, and each segment is one word.
  time=`commit_time '$p' $files`
  end=$(((time - 1) / 1000000000))
fi

# No base from before a missing segment can be replayed, so the log starts after the newest hole.
fetch "${files%%$'\n'*}"
size=`od --address-radix=n --format=u4 --skip-bytes=32 --read-bytes=4 "$last"`
((size > 0)) || fail "WAL segment $last is damaged."
number() { at=$((0x${1:8:8} * (0x100000000 / size) + 0x${1:16:8})); }
number "$last"
lowest=$at unbroken=
files=`sort --reverse --key=1.9,1.24 <<<"$files"`
for file in $files; do
  number "$file"
  if ((at < lowest - 1)); then
    # shellcheck disable=SC2086 # Each segment is one word.
    time=`commit_time 1p $unbroken`
    time=$((time / 1000000000 + 1))
    start=$((time > start ? time : start))
    break
  fi
  ((at > lowest)) || lowest=$at
  unbroken="$file $unbroken"
done
((start <= end)) || fail "The stored WAL holds no commit after the log's start, so no moment can be restored."
printf '{"timeRange": {"start": "%s", "end": "%s"}, "extras": [{"rekindle.dev/database-id": "%s", "rekindle.dev/timeline": "%d"}]}' \
  "`iso "$start"`" "`iso "$end"`" "$system" "0x${last:0:8}"
