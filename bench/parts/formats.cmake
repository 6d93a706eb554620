add_executable(chrome_json ${PROJECT_SOURCE_DIR}/bench/chrome_json.c)
zonetick_own_code(chrome_json)
