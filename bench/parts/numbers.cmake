add_bench(counters_shared counters.c zonetick::shared)
