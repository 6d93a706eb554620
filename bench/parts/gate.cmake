# How often diff is wrong.
pkg_check_modules(GATE_NEEDS REQUIRED IMPORTED_TARGET sqlite3 libzstd)
add_bench(gate_shared gate.c zonetick::shared PkgConfig::GATE_NEEDS)
