# How reading grows.
add_bench(growth_shared growth.c zonetick::shared)
