# Man pages and completions, which the command writes from its own table of commands.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()

set(manuals ${PROJECT_BINARY_DIR}/manuals)
set(completions bash/zonetick zsh/_zonetick fish/zonetick.fish)
list(TRANSFORM completions PREPEND ${manuals}/)
add_custom_command(OUTPUT ${completions}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manuals}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${manuals}/man1 ${manuals}/bash ${manuals}/zsh ${manuals}/fish
  COMMAND zonetick_cli manual -o ${manuals}/man1
  COMMAND zonetick_cli completions bash > ${manuals}/bash/zonetick
  COMMAND zonetick_cli completions zsh > ${manuals}/zsh/_zonetick
  COMMAND zonetick_cli completions fish > ${manuals}/fish/zonetick.fish
  DEPENDS zonetick_cli COMMENT "Writing man pages and completions" VERBATIM)
add_custom_target(zonetick_manuals ALL DEPENDS ${completions})

# Debian's zsh looks in a folder of its own for what packages install, and in the usual one under /usr/local.
set(zsh_folder site-functions)
if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
endif()
install(DIRECTORY ${manuals}/man1 TYPE MAN)
install(FILES ${manuals}/bash/zonetick DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${manuals}/zsh/_zonetick DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_folder})
install(FILES ${manuals}/fish/zonetick.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
