option(PIPE_PROFILE "Record what pipe does, with zonetick" OFF)

find_package(Threads REQUIRED)
add_library(pipe pipe.cpp)
target_compile_features(pipe PUBLIC cxx_std_14)
target_include_directories(pipe PUBLIC .)
target_link_libraries(pipe PRIVATE Threads::Threads)

if(PIPE_PROFILE)
  include(FetchContent)
  # Your library gives a GIT_REPOSITORY and a GIT_TAG. The first to declare zonetick decides, and the rest share that copy.
  FetchContent_Declare(zonetick SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../..)
  FetchContent_MakeAvailable(zonetick)
  target_link_libraries(pipe PRIVATE zonetick::enabled)
  target_compile_definitions(pipe PRIVATE PIPE_PROFILE)
endif()
