add_suite(clickhouse_rows)
if(NOT sanitizer)
  add_suite(clickhouse LABELS all RESOURCE_LOCK ports)
endif()
