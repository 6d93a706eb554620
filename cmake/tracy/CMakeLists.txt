# Once installed, this folder stands in for Tracy's source, in FetchContent or add_subdirectory.
cmake_minimum_required(VERSION 3.20)
project(Tracy VERSION 0.14.0 LANGUAGES C)

include(GNUInstallDirs)
find_package(zonetick CONFIG REQUIRED PATHS ${CMAKE_CURRENT_LIST_DIR}/../zonetick NO_DEFAULT_PATH)
include(${CMAKE_CURRENT_LIST_DIR}/client.cmake)

# So that a library which links it can itself be exported.
if(TARGET TracyClient)
  install(TARGETS TracyClient EXPORT TracyConfig)
  install(EXPORT TracyConfig NAMESPACE Tracy:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Tracy COMPONENT unused EXCLUDE_FROM_ALL)
endif()
