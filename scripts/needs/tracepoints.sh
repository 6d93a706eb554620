# shellcheck shell=bash
test_needs+=('babeltrace2:command -v babeltrace2')
all_needs+=(
    'lttng-tools:command -v lttng-sessiond'
    'liblttng-ust-dev:pkg-config --exists lttng-ust'
    'systemtap-sdt-dev:dpkg -s systemtap-sdt-dev'
    'gdb:command -v gdb'
    'g++-mingw-w64-x86-64-win32:command -v x86_64-w64-mingw32-g++'
    'qt6-base-dev:pkg-config --exists Qt6Core'
)
