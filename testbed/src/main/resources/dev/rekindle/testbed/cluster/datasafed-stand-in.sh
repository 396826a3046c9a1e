#!/bin/sh
# A stand-in for datasafed, over rclone as the real one is. Like the real image's script it installs the tool into a
# folder. The tool knows the commands that Rekindle and its ActionSets use, and neither compresses nor encrypts.
set -eu
cp "$(command -v rclone)" "$1/rclone"
cat >"$1/datasafed" <<'END'
#!/bin/sh
set -eu
config=/etc/datasafed/datasafed.conf
options="--config=/dev/null --retries=1 --low-level-retries=1 --contimeout=5s --log-level=ERROR --use-server-modtime"
root=${DATASAFED_LOCAL_BACKEND_PATH:-}
# Reads the settings by datasafed's rules for quotes and comments, which are not rclone's, and gives them to rclone.
export_settings() {
  while IFS= read -r line; do
    name=${line%% = *} value=${line#* = }
    case $value in
      "$line") continue ;;
      '"""'*) quote='"""' ;;
      '`'*) quote='`' ;;
      *) quote= value=${value%%[#;]*} ;;
    esac
    if [ -n "$quote" ]; then
      value=${value#"$quote"}
      while [ "${value%"$quote"*}" = "$value" ]; do
        IFS= read -r line
        value="$value
$line"
      done
      value=${value%"$quote"*}
    fi
    export "RCLONE_CONFIG_STORAGE_$(echo "$name" | tr a-z A-Z)=$value"
  done <$config
}
if [ -z "$root" ] && [ "$1" != config ]; then
  export_settings
  root=storage:$RCLONE_CONFIG_STORAGE_ROOT
  [ "${RCLONE_CONFIG_STORAGE_NO_CHECK_CERTIFICATE:-}" != true ] || options="$options --no-check-certificate"
fi
rclone() { "${0%/*}/rclone" $options "$@"; }
at() { echo "$root/${DATASAFED_BACKEND_BASE_PATH:-}/$1" | sed 's#//*#/#g; s#/$##'; }
has() { rclone lsf --files-only --include="/${1##*/}" "${1%/*}" | grep -q . ; }

command=$1
shift
flags= long=
while [ $# -gt 0 ]; do
  case $1 in
    -r) flags="$flags -R" ;;
    -f) flags="$flags --files-only" ;;
    -o) shift && long=yes ;;
    --older-than) shift && flags="$flags --min-age=$(($(date +%s) - $1))s" ;;
    *) break ;;
  esac
  shift
done

case $command in
  push) if [ "$1" = - ]; then rclone rcat "$(at "$2")"; else rclone rcat "$(at "$2")" <"$1"; fi ;;
  pull)
    file=$(at "$1")
    found=$(rclone lsf --files-only --include="/${file##*/}" "${file%/*}")
    [ -n "$found" ] || { echo "pull \"$1\": object not found" >&2 && exit 1; }
    rclone cat "$file"
    ;;
  list)
    # Like the real one, it takes a base path that does not exist for an empty one.
    [ -z "${DATASAFED_LOCAL_BACKEND_PATH:-}" ] || [ "$1" != / ] || [ -d "$(at /)" ] || exit 0
    if [ -n "$long" ]; then
      found=$(TZ=UTC rclone lsf $flags --format=tsp --separator='|' "$(at "$1")")
      [ -z "$found" ] || echo "$found" | sed 's/ /T/; s/|/Z\t/; s/|/\t/' | sed "s#\t\([^\t]*\)\$#\t${1%/}/\1#; s#\t/#\t#"
      exit
    fi
    found=$(rclone lsf $flags "$(at "$1")")
    [ -z "$found" ] || echo "$found" | sed "s#^#${1%/}/#; s#^/##"
    ;;
  stat) size=$(rclone size --json "$(at "$1")") && echo "$size" | sed 's/.*"bytes":\([0-9]*\).*/TotalSize: \1/' ;;
  rm)
    file=$(at "$1")
    if [ -n "$flags" ]; then
      rclone delete --rmdirs "$file"
      [ ! -d "$file" ] || rmdir "$file"
    else
      rclone delete --max-depth=1 --include="/${file##*/}" "${file%/*}"
    fi
    ;;
  config) cat $config ;;
  *) echo "the datasafed stand-in has no command $command" >&2 && exit 2 ;;
esac
END
chmod +x "$1/datasafed"
