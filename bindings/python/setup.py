"""Builds the extension with the copy-in client. A source archive has that in client/; in zonetick's source, CMake makes it."""
import shutil
import subprocess
from glob import glob
from pathlib import Path

from setuptools import Extension, setup

if Path("../../cmake/amalgamate.cmake").exists():
    subprocess.run(["cmake", "-DTO=client", "-P", "../../cmake/amalgamate.cmake"], check=True)
    Path("client/zonetick").mkdir(exist_ok=True)
    shutil.copy("../../include/zonetick/binding.h", "client/zonetick")

setup(ext_modules=[Extension(
    "zonetick._core",
    sources=[*sorted(glob("src/*.c")), "client/zonetick.c"],
    include_dirs=["client"],
    define_macros=[("ZONETICK_ENABLE", None)],
    extra_compile_args=["-O2", "-fvisibility=hidden", "-fno-plt"],
    # The module's calls go to its own copy of the client, whatever else the process has loaded.
    extra_link_args=["-Wl,-Bsymbolic"],
)])
