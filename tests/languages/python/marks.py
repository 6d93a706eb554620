"""Every call of the module, each form of the decorator, and zones in wrappers and in tasks."""
import asyncio
import contextlib
import functools
import inspect
import pickle
import threading

import zonetick


@zonetick.zone
def bare(number, *, twice=2):
    """Its text."""
    zonetick.text("é\"\udc80")
    zonetick.value("exact", number)
    return number * twice


@zonetick.zone("named", color=0x123456)
@functools.cache
def cached():
    return 1


class Shape:
    @zonetick.zone()
    def area(self):
        raise ValueError

    @zonetick.zone
    @classmethod
    def make(cls):
        return cls()


@zonetick.zone
def numbers():
    yield from range(2)


@contextlib.contextmanager
def wrapped(name):
    with zonetick.zone(name):
        yield


@zonetick.zone
async def serve():
    with zonetick.zone("request"):
        await asyncio.sleep(0)
        with zonetick.zone("reply"):
            await asyncio.sleep(0)


async def serve_all():
    await asyncio.gather(*[serve() for _ in range(5)])


def refuses(kind, call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except kind:
        return True
    return False


with zonetick.zone("outer"):
    assert bare(2**64 - 1) == 2**65 - 2
    assert bare(-2**53 - 1) and bare(0.5) and cached() + cached() == 2
    assert refuses(ValueError, Shape.make().area)
    assert list(numbers()) == [0, 1]
with wrapped("wrapped"), contextlib.ExitStack() as stack:
    stack.enter_context(zonetick.zone("stacked"))
    with zonetick.zone("body"):
        zonetick.message("low", severity="warning")
for level in range(3):
    zonetick.plot("level", level, unit="bytes")
    zonetick.frame()
asyncio.run(serve_all())
worker = threading.Thread(target=cached, name="a worker with a long name")
worker.start()
worker.join()

assert bare.__doc__ == "Its text." and str(inspect.signature(bare)) == "(number, *, twice=2)"
assert pickle.loads(pickle.dumps(bare)) is bare
assert inspect.iscoroutinefunction(serve) and inspect.isgeneratorfunction(numbers)
assert refuses(TypeError, zonetick.zone, 1) and refuses(TypeError, zonetick.zone, Shape)
assert refuses(ValueError, zonetick.zone, "a", color=-1) and refuses(TypeError, zonetick.zone, "a", colour=1)
assert refuses(TypeError, zonetick.text, b"") and refuses(TypeError, zonetick.text, "a", text="b")
assert refuses(TypeError, zonetick.value, "a", "1") and refuses(TypeError, zonetick.plot, "a")
assert refuses(ValueError, zonetick.message, "a", "loud") and refuses(TypeError, zonetick.frame, "a", "b")
print(zonetick.is_recording())
