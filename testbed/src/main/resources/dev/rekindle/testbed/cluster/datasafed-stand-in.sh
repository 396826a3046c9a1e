#!/bin/sh
# A stand-in for datasafed. Like the real image's script it installs the tool into a folder, but the tool knows only
# "pull FILE -", from a mounted repository, and "config", which prints the configuration of a Tool repository.
set -eu
cat >"$1/datasafed" <<'END'
#!/bin/sh
set -eu
case $1 in
  pull) cat "$DATASAFED_LOCAL_BACKEND_PATH/$DATASAFED_BACKEND_BASE_PATH/$2" ;;
  config) cat /etc/datasafed/datasafed.conf ;;
  *) echo "the datasafed stand-in has no command $1" >&2 && exit 2 ;;
esac
END
chmod +x "$1/datasafed"
