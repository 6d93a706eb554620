cmake_minimum_required(VERSION 3.20)
project(words C)

find_package(zonetick REQUIRED)
add_executable(words words.c)
target_link_libraries(words PRIVATE zonetick::zonetick)

enable_testing()
if(ZONETICK_ENABLE)
  zonetick_add_gate(words_budgets RULES check.rules COMMAND words 200)
endif()
