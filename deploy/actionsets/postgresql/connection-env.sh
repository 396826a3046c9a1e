#!/bin/bash -eu
# Points PostgreSQL's client programs at the target Pod.

export PGHOST=$DP_DB_HOST PGPORT=$DP_DB_PORT PGUSER=$DP_DB_USER PGPASSWORD=$DP_DB_PASSWORD PGCONNECT_TIMEOUT=30
