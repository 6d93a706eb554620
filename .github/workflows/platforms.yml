# Builds and tests on real Windows and macOS. .ci/run is the gate on Linux, where these systems are only imitated.
name: platforms

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  windows-command:
    runs-on: windows-2022
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Build zonetick.exe with MinGW-w64 and vcpkg
        run: |
          cmake -G Ninja -S . -B build -DCMAKE_C_COMPILER=gcc -DZONETICK_TOOLS=ON \
            -DCMAKE_TOOLCHAIN_FILE="$VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake" \
            -DVCPKG_TARGET_TRIPLET=x64-mingw-static -DVCPKG_HOST_TRIPLET=x64-mingw-static
          cmake --build build
          cpack --config build/CPackConfig.cmake -B build
      - uses: actions/upload-artifact@v4
        with:
          name: zonetick-windows
          path: |
            build/zonetick.exe
            build/*.zip

  windows-client:
    needs: windows-command
    runs-on: windows-2022
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        toolset: [v143, ClangCL]
        processor: [x64]
        config: [Debug, Release]
        runtime: [MultiThreadedDLL, MultiThreaded]
        include:
          - {toolset: v143, processor: Win32, config: Release, runtime: MultiThreadedDLL}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: zonetick-windows
      - name: Build the client and the programs
        run: |
          cmake -S tests/msvc/project -B b -G 'Visual Studio 17 2022' -T ${{ matrix.toolset }} -A ${{ matrix.processor }} \
            -DCMAKE_MSVC_RUNTIME_LIBRARY=${{ matrix.runtime }} -DWITH_CPP=ON -DCMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE=ON
          cmake --build b --config ${{ matrix.config }} --parallel
      - name: Write, record and capture traces
        run: |
          for kind in static shared; do
            tests/platforms/on_runner.sh ./zonetick.exe 1000001 b/${{ matrix.config }}/scenes_$kind.exe busy
            tests/platforms/on_runner.sh ./zonetick.exe 2 b/${{ matrix.config }}/tracy_$kind.exe
            tests/platforms/on_runner.sh ./zonetick.exe 2 b/${{ matrix.config }}/both_apis_$kind.exe
          done

  macos:
    runs-on: macos-14
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Build the command, the client and the programs
        run: |
          brew install ninja pkgconf zstd libarchive libmicrohttpd sqlite yajl
          export PKG_CONFIG_PATH="$(brew --prefix libarchive)/lib/pkgconfig:$(brew --prefix sqlite)/lib/pkgconfig"
          cmake -G Ninja -S . -B build -DZONETICK_TOOLS=ON
          cmake --build build
          cmake -G Ninja -S tests/platforms/project -B b
          cmake --build b
      - name: Write, record and capture traces
        run: |
          for kind in static shared; do
            tests/platforms/on_runner.sh build/zonetick 80004 b/portable_$kind everything
          done
