"""python_calls.py COUNT prints the nanoseconds that a call of an empty function takes, then those of a marked zone, and then
those of a coroutine's call that is suspended once."""
import sys
import time
import types

import zonetick


def empty():
    pass


def calls(count):
    for _ in range(count):
        empty()


def zones(count):
    for _ in range(count):
        with zonetick.zone("marked"):
            pass


class Pause:
    __await__ = staticmethod([None].__iter__)


async def pauses(pause):
    await pause


async def task(count, pause):
    for _ in range(count):
        await pauses(pause)


@types.coroutine
def awaits(count):
    yield from task(count, Pause())


def time_each(work, count):
    began = time.perf_counter_ns()
    work(count)
    return (time.perf_counter_ns() - began) / count


count = int(sys.argv[1])
print(time_each(calls, count), time_each(zones, count // 4), time_each(lambda n: list(awaits(n)), count // 4))
