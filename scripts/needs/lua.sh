# shellcheck shell=bash
# Each version of Lua, to embed and as a stock interpreter. The benchmarks embed them too.
embedded_luas=(
    'liblua5.1-0-dev:pkg-config --exists lua5.1'
    'liblua5.3-dev:pkg-config --exists lua5.3'
    'liblua5.4-dev:pkg-config --exists lua5.4'
    'libluajit-5.1-dev:pkg-config --exists luajit'
)
bench_needs+=("${embedded_luas[@]}")
test_needs+=(
    "${embedded_luas[@]}"
    'lua5.1:command -v lua5.1'
    'lua5.3:command -v lua5.3'
    'lua5.4:command -v lua5.4'
    'luajit:command -v luajit'
)
