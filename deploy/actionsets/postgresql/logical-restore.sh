#!/bin/bash -eu
# Loads a dump into a running server, in one transaction.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, because the kubelet expands $(NAME) and $$ in a container's command.

set -o pipefail
. ./datasafed-env.sh
. ./connection-env.sh
target=${database:-`datasafed pull database -`}

# Read through once first, so that no line of a damaged dump reaches the server.
datasafed pull dump.sql.gz - | gzip --test
psql -Xqd postgres -v ON_ERROR_STOP=1 -v "name=$target" <<'END'
select format('create database %I', :'name') where not exists (select from pg_database where datname = :'name') \gexec
END
# A dump wraps its large objects in a transaction of their own, whose COMMIT would end ours. Rows are left as they are.
unwrap() {
  LC_ALL=C sed -e '/^COPY .* FROM stdin;$/,/^\\\.$/b' -e '/^-- Data for Name: .*; Type: BLOBS;/,/^COMMIT;$/{/^\(BEGIN\|COMMIT\);$/d}'
}
# A held cursor is evaluated at COMMIT, and this one fails. So no COMMIT succeeds but ours, which follows the whole dump.
begin="BEGIN; DECLARE unfinished CURSOR WITH HOLD FOR SELECT pg_catalog.current_setting('rekindle.the_dump_commits_before_its_end');"
{ echo "$begin" && datasafed pull dump.sql.gz - | gzip --decompress | unwrap && echo 'CLOSE unfinished; COMMIT;'; } |
  psql -Xqd "$target" -v ON_ERROR_STOP=1 -o /dev/null
