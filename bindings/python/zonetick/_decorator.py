"""`zone` as a decorator.

It gives a copy of the function whose code is marked for the interpreter's hook. So a generator or a coroutine stays one, and
its zone covers its body rather than the call that creates it.
"""
import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

from . import _core


def _wrapper(function: Callable[..., Any]) -> Any:
    def call(*arguments: Any, **keywords: Any) -> Any:
        _core.watch()
        return function(*arguments, **keywords)

    return functools.update_wrapper(call, function)


def decorate(function: Callable[..., Any], name: str | None, style: int) -> Any:
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(decorate(function.__func__, name, style))
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"zone takes a name or a function, not {function!r}")
    body = function if isinstance(function, FunctionType) else _wrapper(function)
    copy = FunctionType(body.__code__.replace(), body.__globals__, None, body.__defaults__, body.__closure__)
    copy.__kwdefaults__ = body.__kwdefaults__
    functools.update_wrapper(copy, function)
    place = getattr(inspect.unwrap(function), "__code__", body.__code__)
    own_name: str = getattr(function, "__qualname__", type(function).__qualname__)
    _core.mark(copy.__code__, place, name or own_name, style)
    resumable = copy.__code__.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    # With no hook yet, something must notice a recording that begins later.
    return copy if resumable or _core.watch() else _wrapper(copy)
