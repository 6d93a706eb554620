# shellcheck shell=bash
# Installs the Python module outside the checkout, in each way.
# shellcheck source=tests/cli/python.sh
source "$SOURCE/tests/cli/python.sh"

# Builds a source archive from a copy of the checkout, a wheel from only that, and installs the wheel.
install_wheel() {
    mkdir copy
    cp -r "$SOURCE"/{bindings,cmake,include,src,LICENSE} copy
    (cd copy/bindings/python && quietly "$PYTHON" -c 'from setuptools import build_meta; build_meta.build_sdist("../../..")')
    rm -r copy
    quietly "$PYTHON" -m pip wheel --no-index --no-build-isolation --no-cache-dir zonetick-*.tar.gz
    quietly "$PYTHON" -m pip install --no-index --target packages zonetick-*.whl
    PYTHONPATH=$PWD/packages
    test -e "packages/zonetick-$(zonetick --version | awk 'NR == 1 { print $2 }').dist-info" || fail "another version: $(ls packages)"
    test -e packages/zonetick/py.typed -a -e packages/zonetick/_core.pyi || fail 'the wheel has no types'
}

test_cmake_installs_it() {
    quietly cmake --install "$BUILD" --prefix prefix
    PYTHONPATH=$(echo "$PWD"/prefix/lib/python3.*/*-packages)
    test_every_function_on_every_thread
}

test_a_wheel_for_debians_python() {
    PYTHON=/usr/bin/python3
    install_wheel
    test_zones_nest_with_those_of_c
    test_marked_zones_and_events
}

test_a_wheel_for_a_newer_python() {
    PYTHON=${NEW_PYTHON:-}
    [[ -x $PYTHON ]] || skip python 'NEW_PYTHON does not name Python 3.12 or later'
    install_wheel
    local each tests
    mapfile -t tests < <(grep -o '^test_[a-z_]*' "$SOURCE/tests/cli/python.sh")
    for each in "${tests[@]}"; do
        echo "$each"
        mkdir "$each"
        (cd "$each" && "$each")
    done
}
