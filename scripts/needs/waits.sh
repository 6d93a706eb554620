# shellcheck shell=bash
bench_needs+=('sqlite3:command -v sqlite3' 'redis-server:command -v redis-server')
