# The recorder asks of a program what the preloaded library asks of its children.
if(ZONETICK_TOOLS AND zonetick_system STREQUAL linux)
  target_sources(zonetick_tools PRIVATE src/preload/obstacles.c)
endif()
