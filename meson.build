# The client alone, as a Meson subproject. The command and the other libraries are built with CMake.
#
#   dependency('zonetick')           follows the option zonetick:enable
#   dependency('zonetick-enabled')   is always on
project('zonetick', 'c', version: '0.2.0', license: 'MIT', meson_version: '>=0.57', default_options: ['c_std=c11'])

headers_dep = declare_dependency(include_directories: include_directories('include', is_system: true))
system = host_machine.system() == 'darwin' ? 'macos' : host_machine.system()
compiler = meson.get_compiler('c')

# cmake/sources.cmake describes these lists.
fs = import('fs')
sources = []
foreach folder : fs.read('src/client/folders.txt').strip().split('\n')
  foreach row : folder.startswith('#') ? [] : fs.read('src' / folder / 'sources.txt').strip().split('\n')
    words = row.split()
    portable = 'linux' not in words and 'macos' not in words and 'freebsd' not in words and 'windows' not in words
    if not row.startswith('#') and 'tools' not in words and (portable or system in words)
      sources += 'src' / folder / words[0]
    endif
  endforeach
endforeach

if ['linux', 'macos', 'freebsd', 'windows'].contains(system) and compiler.get_argument_syntax() == 'gcc'
  system_dep = system == 'windows' ? compiler.find_library('ws2_32') : dependency('threads')
  client = static_library('zonetick', sources,
    c_args: ['-DZONETICK_ENABLE', '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-O2', '-fno-tree-slp-vectorize'],
    include_directories: ['include', 'src'], dependencies: system_dep,
    gnu_symbol_visibility: 'hidden', pic: true, build_by_default: false)
  enabled_dep = declare_dependency(
    compile_args: '-DZONETICK_ENABLE', link_with: client, dependencies: [headers_dep, system_dep])
  meson.override_dependency('zonetick-enabled', enabled_dep)
elif get_option('enable')
  error('zonetick:enable is on, but there is no client to link: it is not built for @0@ with @1@'.format(
    system, compiler.get_id()))
endif

zonetick_dep = get_option('enable') ? enabled_dep : headers_dep
meson.override_dependency('zonetick', zonetick_dep)
