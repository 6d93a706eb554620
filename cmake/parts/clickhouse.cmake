if(ZONETICK_TOOLS AND ZONETICK_INSTALL)
  install(FILES src/convert/export/clickhouse.sql DESTINATION ${CMAKE_INSTALL_DATADIR}/zonetick)
endif()
