# shellcheck shell=bash
build_needs+=(
    'zlib1g-dev:pkg-config --exists zlib'
    'libarchive-dev:pkg-config --exists libarchive'
    'libyajl-dev:pkg-config --exists yajl'
    'libsqlite3-dev:pkg-config --exists sqlite3'
)

test_needs+=('zstd:command -v zstd' 'xz-utils:command -v xz' 'zip:command -v zip' 'python3:command -v python3')

test_needs+=('locales:test -e /usr/share/i18n/locales/de_DE')

# The real readers of the exports.
test_needs+=('protobuf-compiler:command -v protoc')
all_needs+=('golang-go:command -v go')
