# cmake -DZONETICK_TRACE_BACKEND=ctf sends the same tracepoints elsewhere.
add_executable(shop main.c stock.c)
zonetick_own_code(shop)
zonetick_add_tracepoints(shop PROVIDER shop.tracepoints ENABLED)
zonetick_add_tracepoints(shop SCAN stock ENABLED)
