#!/bin/bash -eu
# Runs an empty server on a drill's claim, for a dump to be loaded into.
# Run ../generate after a change. README.md has the rules for these scripts.
# shellcheck disable=SC2006 # Backticks, as in the other scripts.

. ./drill-user.sh
mkdir "$DATA_DIR"
((EUID)) || chown postgres: "$DATA_DIR"
cd "$DATA_DIR"
become_owner_of .
# initdb insists that its user has a name.
if ! id -un >/dev/null 2>&1; then
  echo "postgres:x:$EUID:`id -g`::/:" >../passwd
  as_owner=(env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$REKINDLE_SCRATCH_DIR/passwd" NSS_WRAPPER_GROUP=/etc/group)
fi
"${as_owner[@]}" initdb --pgdata=. --no-sync --encoding=UTF8 --locale=C --auth=reject --username="$DP_DB_USER" >/dev/null
echo 'host all all all md5' >pg_hba.conf
run_sql() { "${as_owner[@]}" postgres --single -j -D . -c exit_on_error=on -c log_min_error_statement=panic "$1" >/dev/null; }
echo "alter role current_user password '$DP_DB_PASSWORD'" | run_sql postgres

# A dump names roles and does not hold them, so each is created just before the statement that names it.
for name in postgres template1; do
  run_sql "$name" <<'END'
create schema rekindle;
create function rekindle.create_roles() returns event_trigger language plpgsql security definer set search_path = pg_catalog as $body$
declare
  role_name text;
  before text := case when tg_tag = 'CREATE POLICY' then '(?: TO|,) ' else ' (?:TO|FROM|FOR ROLE|FOR) ' end;
begin
  if tg_tag in ('GRANT', 'REVOKE', 'ALTER DEFAULT PRIVILEGES', 'CREATE POLICY', 'CREATE USER MAPPING') or current_query() like '% OWNER TO %' then
    for role_name in select (parse_ident(found_name[1]))[1] from regexp_matches(current_query(), before || '("(?:[^"]|"")+"|[a-z_][a-z0-9_]*)', 'g') found_name loop
      if role_name !~ '^pg_' and role_name not in ('public', 'none') and not exists (select from pg_roles where rolname = role_name) then
        execute format('create role %I', role_name);
      end if;
    end loop;
  end if;
end $body$;
create event trigger rekindle_create_roles on ddl_command_start execute function rekindle.create_roles();
END
done

# The whole dump is one transaction, which holds a lock on every table.
exec "${as_owner[@]}" postgres -D . -c max_locks_per_transaction=4096 "${options[@]}" -c 'listen_addresses=*' -c port="$DP_DB_PORT" \
  -c unix_socket_directories= -c max_worker_processes=0 -c max_logical_replication_workers=0
