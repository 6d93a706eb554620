project('consumer', 'c')

executable('switched', 'main.c', 'library.c', dependencies: subproject('zonetick').get_variable('zonetick_dep'))
executable('always', 'main.c', 'library.c', dependencies: dependency('zonetick-enabled'))
