"""Traces every function, in this process and in those that `multiprocessing` starts."""
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any

from . import _core

_SPAWN = "multiprocessing.spawn"
FOLDER = os.path.dirname(__file__) + os.sep


class _TraceWhenUnpickled:
    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return start, ()


def _extend(spawn: Any) -> None:
    """A child that is not a plain fork unpickles this data before it imports the script, and ignores unknown keys."""
    prepare = spawn.get_preparation_data
    spawn.get_preparation_data = lambda name: {**prepare(name), "zonetick": _TraceWhenUnpickled()}


class _SpawnFinder:
    """Waits for the script to import that module. Importing it here would hide the script's own `queue.py` and the like."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path, target) if name == _SPAWN else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_extend(module: Any) -> None:
            execute(module)
            if module.__name__ == _SPAWN:
                _extend(module)

        spec.loader.exec_module = execute_and_extend
        return spec


def start() -> None:
    if _SPAWN in sys.modules:
        _extend(sys.modules[_SPAWN])
    elif _core.watch():
        sys.meta_path.insert(0, _SpawnFinder())
    _core.trace_all(FOLDER)
