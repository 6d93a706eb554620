# shellcheck shell=bash
# Debian's packages for other systems, from this machine's mirror. apt keeps its lists for them in the current folder, so
# this needs no root and changes nothing else.

private_apt() {
    apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD/apt/sources" -o Dir::State="$PWD/apt" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)" "$@"
}

# list_packages deb|deb-src [APT OPTION...]
list_packages() {
    local list
    mkdir -p apt/{sources,lists/partial,archives/partial}
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/{debian,ubuntu}.sources; do
        [[ ! -e $list ]] || sed -E "s/^deb /$1 /; s/^Types:.*/Types: $1/" "$list" >"apt/sources/${list##*/}"
    done
    private_apt "${@:2}" update
}

# Unpacks each source package, with Debian's patches, into a folder of its name.
fetch_sources() {
    local name
    list_packages deb-src
    for name in "$@"; do
        # Not every mirror carries the sources of each update. The release's own are the next best.
        private_apt source --download-only "$name" ||
            private_apt source --download-only "$name/$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)"
        rm -rf "$name"
        dpkg-source --no-check --extract "$name"_*.dsc "$name"
    done
}

# fetch_root ARCHITECTURE PACKAGE... unpacks them, and all that they depend on, into root/.
fetch_root() {
    local foreign=(-o APT::Architecture="$1" -o APT::Architectures="$1") package
    list_packages deb "${foreign[@]}"
    private_apt "${foreign[@]}" install --yes --download-only --no-install-recommends "${@:2}"
    for package in apt/archives/*.deb; do
        dpkg-deb --extract "$package" root
    done
}
