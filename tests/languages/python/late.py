"""A recording that begins after the import, and in the middle of a coroutine."""
import asyncio
import ctypes
import struct
import sys

import zonetick


@zonetick.zone
def marked():
    pass


async def task(name):
    with zonetick.zone(name):
        await asyncio.sleep(0)


async def main():
    marked()
    output = ctypes.create_string_buffer(b"t.ztk")
    layout = "NPPPdNiP"  # of ztk_options
    options = struct.pack(layout, struct.calcsize(layout), ctypes.addressof(output), 0, 0, 0, 0, 0, 0)
    assert ctypes.CDLL(sys.argv[1]).ztk_start(options) == 0
    marked()
    await asyncio.gather(task("first"), task("second"))


asyncio.run(main())
