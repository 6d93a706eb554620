# Thousands of sites.
add_bench(wide_floor wide.c)
target_compile_definitions(wide_floor PRIVATE LOAD_FLOOR)
add_bench(wide_shared wide.c zonetick::shared)
add_bench(sites_shared sites.c zonetick::shared)

if(ZONETICK_TOOLS)
  add_bench(stages stages.c zonetick_tools)
  zonetick_own_code(stages)
  target_link_options(stages PRIVATE
    LINKER:--wrap=ztk_read_common_records,--wrap=pack_batch_by_callees,--wrap=summarise_batch)
endif()
