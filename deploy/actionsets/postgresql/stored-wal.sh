#!/bin/bash -eu
# Reads a stored log. Its files end in .gz in format 1 and in .zst in format 2, and one log may have both.

# Prints a line for each segment and history file, by name: its name, its best stored file, and when that was stored.
# A whole segment wins over its earlier part, and a part in format 2 over a part in format 1.
list_wal() {
  datasafed list -f -o long wal | awk -F '\t' '
    match($3, /[0-9A-F]+(\.history|\.partial)?\.(gz|zst)$/) {
      file = name = substr($3, RSTART)
      sub(/(\.partial)?\.(gz|zst)$/, "", name)
      rank = (file ~ /partial/ ? 1 : 3) + (file ~ /zst$/)
      if (rank > best[name]) { best[name] = rank; line[name] = name " " file " " $1 }
    }
    END { for (name in line) print line[name] }' | sort
}

# Fetches a stored file to a local path. zstd reads both formats.
fetch_wal() {
  local file=$1
  if ! datasafed pull "wal/$file" - >"$2.stored"; then
    # An open segment may have been completed since the listing.
    [[ $file == *.partial.* ]] || fail "wal/$1 could not be fetched."
    datasafed pull "wal/${file%%.*}.zst" - >"$2.stored" || datasafed pull "wal/${file%%.*}.gz" - >"$2.stored" ||
      fail "wal/$1 could not be fetched."
  fi
  zstd --quiet --decompress --no-sparse <"$2.stored" >"$2" || fail "wal/$1 is truncated or damaged."
  rm "$2.stored"
}
