"""The decorator on what is not a plain function. Each body marks a zone, which shows whether the decorator's covers it."""
import asyncio
import contextlib
import functools

import zonetick


def passes_on(function):
    @functools.wraps(function)
    def call(*arguments):
        return function(*arguments)

    return call


def body():
    with zonetick.zone("body"):
        pass


@zonetick.zone(color=0x123456)
@passes_on
@passes_on
def plain():
    body()


@zonetick.zone
@functools.cache
def cached(depth):
    return depth and cached(depth - 1)


@zonetick.zone
@passes_on
async def awaited():
    await asyncio.sleep(0)
    body()


@zonetick.zone
@contextlib.contextmanager
def manager():
    body()
    yield


class Server:
    async def method(self):
        body()


async def given(_):
    body()


async def main():
    await awaited()
    await zonetick.zone(Server().method)()
    await zonetick.zone(functools.partial(given, 1))()


plain()
cached(3)
cached(3)
with manager():
    asyncio.run(main())
