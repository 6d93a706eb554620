"""A script that knows nothing of zonetick. Its first argument names a function here to run."""
import asyncio
import ctypes
import multiprocessing
import sys
import threading


def leaf():
    pass


def fails():
    leaf()
    raise ValueError


def steps():
    for _ in range(3):
        leaf()
        yield


def work(calls):
    for _ in range(calls):
        leaf()


def calls():
    try:
        fails()
    except ValueError:
        list(steps())
    threads = [threading.Thread(target=work, args=(100,), name=f"worker {i}") for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


async def read():
    await asyncio.sleep(0)
    leaf()


async def lines():
    for _ in range(2):
        await read()
        yield


async def client():
    async for _ in lines():
        await asyncio.sleep(0)


async def hangs():
    await asyncio.Event().wait()


async def cancelled():
    try:
        await hangs()
    except asyncio.CancelledError:
        await read()


async def server():
    if sys.version_info >= (3, 12):
        asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
    stuck = asyncio.create_task(cancelled())
    await asyncio.gather(*[client() for _ in range(50)])
    stuck.cancel()
    await stuck


def tasks():
    asyncio.run(server())


class Pause:
    def __await__(self):
        yield


async def pauses():
    await Pause()
    yield


async def iterates(items):
    async for _ in items:
        pass


def abandoned():
    """Before Python 3.13, the generator is not told that the coroutine that awaits it was closed."""
    items = pauses()
    consumer = iterates(items)
    consumer.send(None)
    consumer.close()


def dropped():
    """A finalizer that does nothing, as that of a closed event loop, frees each generator for the next to take its address."""
    sys.set_asyncgen_hooks(finalizer=lambda _: None)
    for _ in range(10):
        pauses().asend(None).send(None)


async def starts(other):
    other.send(None)
    leaf()


def eager():
    """A coroutine starts another without awaiting it, as for an eager task."""
    other = read()
    asyncio.run(starts(other))
    next(other.__await__(), None)


def parent(method):
    child = multiprocessing.get_context(method).Process(target=work, args=(10,))
    child.start()
    child.join()


def processes(method):
    child = multiprocessing.get_context(method).Process(target=parent, args=(method,))
    child.start()
    child.join()


def native(library):
    ctypes.CDLL(library).call_back(ctypes.CFUNCTYPE(None)(leaf))


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def slow():
    sum(range(1000))


def hot():
    work(400000)
    fibonacci(25)
    for _ in range(20000):
        slow()


def down(depth):
    return depth and down(depth - 1) + 1


def deep():
    sys.setrecursionlimit(300000)
    print(down(200000))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
