# shellcheck shell=bash disable=SC2016 # for eval
# The server's package would start a service, so it is only unpacked. The client's brings all that it links to.
all_needs+=(
    'unpacked/clickhouse-server:PATH=$PATH:/usr/sbin:build-unpacked/usr/sbin command -v clickhouse-server'
    'clickhouse-client:command -v clickhouse-client'
)
