"""`zone` as a decorator.

It gives a copy of the function whose code is marked for the interpreter's hook. So a generator or a coroutine stays one, and
its zone covers its body rather than the call that creates it.
"""
import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from . import _core


def _wrapper(function: Callable[..., Any]) -> Any:
    def call(*arguments: Any, **keywords: Any) -> Any:
        _core.watch()
        return function(*arguments, **keywords)

    return functools.update_wrapper(call, function)


def _is_resumable(function: object) -> bool:
    flags = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
    return isinstance(function, FunctionType) and bool(function.__code__.co_flags & flags)


def decorate(function: Callable[..., Any], name: str | None, style: int) -> Any:
    if isinstance(function, (classmethod, staticmethod)):
        return type(function)(decorate(function.__func__, name, style))
    if isinstance(function, MethodType):
        return MethodType(decorate(function.__func__, name, style), function.__self__)
    if isinstance(function, functools.partial) and _is_resumable(function.func):
        return functools.partial(decorate(function.func, name, style), *function.args, **function.keywords)
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"zone takes a name or a function, not {function!r}")
    name = name or str(getattr(function, "__qualname__", type(function).__qualname__))
    inner = inspect.unwrap(function)
    if _is_resumable(inner) and not _is_resumable(function):
        # Such a wrapper returns before the body runs, and cannot be made to call a copy.
        inner.__code__ = inner.__code__.replace()
        _core.mark(inner.__code__, inner.__code__, name, style)
        return function
    body = function if isinstance(function, FunctionType) else _wrapper(function)
    copy = FunctionType(body.__code__.replace(), body.__globals__, None, body.__defaults__, body.__closure__)
    copy.__kwdefaults__ = body.__kwdefaults__
    functools.update_wrapper(copy, function)
    _core.mark(copy.__code__, getattr(inner, "__code__", body.__code__), name, style)
    # With no hook yet, something must notice a recording that begins later.
    return copy if _is_resumable(copy) or _core.watch() else _wrapper(copy)
