# shellcheck shell=bash
all_needs+=(
    'clickhouse-server:command -v clickhouse-server || test -x /usr/sbin/clickhouse-server'
    'clickhouse-client:command -v clickhouse-client'
)
