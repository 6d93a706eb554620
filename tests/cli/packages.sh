# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# The ways into a user's build, and the packages. Each ends in a small program that is recorded.

consumer=$SOURCE/tests/consumer

install_here() {
    quietly cmake --install "$BUILD" --prefix "$PWD/prefix"
}

# The sources as they are now, without what has been built from them.
copy_sources() {
    mkdir -p "$1"
    tar -C "$SOURCE" -c CMakeLists.txt LICENSE meson.build meson_options.txt cmake include src | tar -C "$1" -x
}

test_the_copy_in_files_need_no_flags() {
    install_here
    mkdir own
    cp prefix/share/zonetick/amalgamation/zonetick.{c,h} "$consumer"/{main,library}.c own
    sed -i 's/<zonetick.h>/"zonetick.h"/' own/{main,library}.c
    gcc -DZONETICK_ENABLE own/*.c -o plain
    records_one_zone ./plain
    "$CLANG" -std=c11 -O2 -Wall -Wextra -Wshadow -Wpedantic -Werror -DZONETICK_ENABLE own/*.c -o strict
    records_one_zone ./strict
    gcc -Wall -Wextra -Wpedantic -Werror own/*.c -o off
    never_prints ztk_ nm off

    cp prefix/share/zonetick/amalgamation/zonetick.hpp own
    printf '#include "zonetick.hpp"\n#include <mutex>\nint main() { ZTK_LOCKABLE(std::mutex, m); m.lock(); m.unlock(); }\n' >own/locks.cpp
    gcc -DZONETICK_ENABLE -c own/zonetick.c
    g++ -DZONETICK_ENABLE own/locks.cpp zonetick.o -o locks
    record -- ./locks
    stats t.ztk --of locks '.rows[0].acquisitions == 1'
}

test_fetchcontent_takes_it_from_git() {
    copy_sources repository
    quietly git -C repository init -b main
    quietly git -C repository add .
    quietly git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -m sources
    build_project "$consumer" b -DZONETICK_GIT="file://$PWD/repository" -DZONETICK_ENABLE=ON
    records_one_zone b/switched
}

test_it_is_a_meson_subproject() {
    cp -r "$consumer" project
    copy_sources project/subprojects/zonetick
    quietly meson setup b project
    has quietly.log "Project version: $(zonetick --version | sed -n '1s/.* //p')"
    quietly ninja -C b
    records_one_zone b/always
    never_prints ztk_ nm b/switched
    quietly meson configure b -Dzonetick:enable=true
    quietly ninja -C b
    records_one_zone b/switched
}

test_an_installed_library_passes_the_switch_on() {
    install_here
    for switch in ON OFF; do
        build_project "$consumer" library-$switch -DCMAKE_PREFIX_PATH="$PWD/prefix" -DLIBRARY_INSTALL=ON -DZONETICK_ENABLE=$switch
        quietly cmake --install library-$switch --prefix "$PWD/$switch"
        build_project "$consumer/user" user-$switch -DCMAKE_PREFIX_PATH="$PWD/prefix;$PWD/$switch"
    done
    records_one_zone user-ON/user
    never_prints ztk_ nm user-OFF/user

    # The same with zonetick as the library's subproject, installed along with it.
    build_project "$consumer" both -DZONETICK_SOURCE="$SOURCE" -DZONETICK_INSTALL=ON -DLIBRARY_INSTALL=ON -DZONETICK_ENABLE=ON
    quietly cmake --install both --prefix "$PWD/together"
    build_project "$consumer/user" user -DCMAKE_PREFIX_PATH="$PWD/together"
    records_one_zone user/user
}

test_the_switch_with_no_client_is_an_error_at_configure_time() {
    exits 1 cmake -S "$consumer" -B a -DZONETICK_SOURCE="$SOURCE" -DZONETICK_ENABLE=ON -DZONETICK_CLIENT=OFF
    has err 'there is no zonetick client to link'
    exits 1 cmake -S "$consumer" -B b -DZONETICK_SOURCE="$SOURCE" -DZONETICK_ENABLE=ON -DCMAKE_SYSTEM_NAME=Generic
    has err 'there is no zonetick client to link'
    build_project "$consumer" c -DZONETICK_SOURCE="$SOURCE" -DCMAKE_SYSTEM_NAME=Generic
    exits 0 c/switched

    build_project "$SOURCE" headers -DZONETICK_CLIENT=OFF
    quietly cmake --install headers --prefix "$PWD/prefix"
    build_project "$consumer" d -DCMAKE_PREFIX_PATH="$PWD/prefix"
    exits 1 cmake -S "$consumer" -B e -DCMAKE_PREFIX_PATH="$PWD/prefix" -DZONETICK_ENABLE=ON
    has err 'there is no zonetick client to link'
}

# The README's three ways in, with whichever command is first on PATH. The third is records_one_zone.
profiles_an_unedited_program() {
    cat >plain.c <<-'END'
		#include <stdlib.h>
		#include <unistd.h>
		void *volatile kept;
		__attribute__((noinline)) void leak(void) { kept = malloc(12345); usleep(2000); }
		int main(void) { leak(); return 0; }
	END
    quietly cc -g plain.c -o plain
    record --waits --heap -- ./plain
    stats t.ztk --of memory 'row("heap").live_bytes >= 12345'
    stats t.ztk --of waits 'any(.rows[]; .name == "usleep")'
    quietly zonetick cc gcc -g plain.c -o hooked
    record --functions -- ./hooked
    stats t.ztk 'counts == {main: 1, leak: 1}'
}

# Builds against the installation at that prefix, and records and views with its command.
serves_a_user() {
    build_project "$consumer" b -DCMAKE_PREFIX_PATH="$1" -DZONETICK_ENABLE=ON -DZONETICK_SHARED=ON
    PATH=$1/bin:$PATH records_one_zone b/switched
    # LD_PRELOAD cannot hold a space.
    cp -a "$1" moved
    PATH=$PWD/moved/bin:$PATH profiles_an_unedited_program
    for file in doc/zonetick/examples/game/main.c man/man1/zonetick-record.1 bash-completion/completions/zonetick zonetick/amalgamation/zonetick.c; do
        [[ -s $1/share/$file ]] || fail "there is no $file"
    done
    for library in "$1"/lib/{,*/}libzonetick*.so; do
        [[ ! -e $library ]] || ! ldd "$library" | grep -e 'not found' -e "$BUILD" || fail "$library cannot be moved"
    done
    # With no PATH, and so with no Node.
    start env PATH= "$1/bin/zonetick" view t.ztk --no-open --port 0 >address
    eventually grep -q http address
    curl --silent --fail --noproxy '*' "$(head -n 1 address)" | grep -qi '<!doctype html>' || fail 'the viewer is not in it'
}

test_the_tarball_works_wherever_it_is_unpacked() {
    quietly cpack --config "$BUILD/CPackConfig.cmake" -G TGZ -B "$PWD"
    mkdir 'some where'
    tar -xf zonetick-*.tar.gz -C 'some where' --strip-components 1
    serves_a_user "$PWD/some where"
}

test_the_deb_has_all_of_it_and_needs_no_node() {
    quietly cpack --config "$BUILD/CPackConfig.cmake" -G DEB -B "$PWD"
    dpkg-deb --field zonetick_*.deb Depends >needs
    has needs libzstd1
    has needs libmicrohttpd
    has needs libarchive
    lacks needs node
    dpkg-deb --control zonetick_*.deb control
    grep -q ldconfig control/* || fail 'it does not have ldconfig run'
    dpkg-deb --extract zonetick_*.deb root
    serves_a_user "$PWD/root/usr"
}

test_zsh_and_fish_complete() {
    zonetick completions fish >zonetick.fish
    # shellcheck disable=SC2016 # for fish
    in_fish() { HOME=$PWD fish --no-config -c 'source zonetick.fish; complete -C $argv[1]' "$1" | cut -f1 | xargs; }
    same "$(in_fish 'zonetick rec')" record
    same "$(in_fish 'zonetick stats t.ztk --exa')" --exact
    same "$(in_fish 'zonetick record --when-full ')" 'drop wait'

    mkdir functions
    zonetick completions zsh >functions/_zonetick
    # zsh completes only at a terminal. Each line is typed, completed, and then printed by a key of its own.
    cat >typist.zsh <<-'END'
		zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell 'fpath=(functions $fpath); autoload compinit; compinit -uD; PS1=; bindkey -e'
		zpty -w shell 'keep() { print -r -- "$BUFFER" >>typed; BUFFER=; }; zle -N keep; bindkey "^K" keep; echo RE""ADY'
		zpty -r shell said '*READY*'
		for line; do zpty -w -n shell "$line"$'\t\C-k'; done
		zpty -w shell 'echo DO""NE'
		zpty -r shell said '*DONE*'
	END
    quietly timeout 120 zsh -f typist.zsh 'zonetick rec' 'zonetick stats t.ztk --exa' 'zonetick stats --of fra'
    same "$(tr '\n' '|' <typed)" 'zonetick record |zonetick stats t.ztk --exact |zonetick stats --of frames |'
}

test_groff_takes_the_man_pages_without_a_warning() {
    for page in "$BUILD"/manuals/man1/*.1; do
        exits 0 groff -man -ww -Tascii -P-cbou "$page"
        same "$(<err)" ''
    done
    exits 0 groff -man -Tascii -P-cbou "$BUILD/manuals/man1/zonetick-record.1"
    has out "--save-if ZONE>DURATION"
}
