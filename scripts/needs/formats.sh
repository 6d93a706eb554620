# shellcheck shell=bash
build_needs+=(
    'zlib1g-dev:pkg-config --exists zlib'
    'libyajl-dev:pkg-config --exists yajl'
    'libsqlite3-dev:pkg-config --exists sqlite3'
)

# The real readers of the exports.
test_needs+=('protobuf-compiler:command -v protoc')
all_needs+=('golang-go:command -v go')
