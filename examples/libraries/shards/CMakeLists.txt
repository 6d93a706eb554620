option(SHARDS_PROFILE "Record what shards does, with zonetick" OFF)

find_package(Threads REQUIRED)
add_library(shards shards.c)
target_include_directories(shards PUBLIC .)
target_link_libraries(shards PRIVATE Threads::Threads)

if(SHARDS_PROFILE)
  include(FetchContent)
  # Your library gives a GIT_REPOSITORY and a GIT_TAG. The first to declare zonetick decides, and the rest share that copy.
  FetchContent_Declare(zonetick SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../..)
  FetchContent_MakeAvailable(zonetick)
  target_link_libraries(shards PRIVATE zonetick::enabled)
  target_compile_definitions(shards PRIVATE SHARDS_PROFILE)
endif()
