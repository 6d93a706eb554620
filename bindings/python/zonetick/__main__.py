"""usage: python3 -m zonetick SCRIPT [ARGUMENT...]
       python3 -m zonetick -m MODULE [ARGUMENT...]

Runs a script as Python would, with a zone for each function. To record them:

    zonetick record -o t.ztk -- python3 -m zonetick SCRIPT
"""
import builtins
import os
import runpy
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.machinery import BuiltinImporter, SourceFileLoader, SourcelessFileLoader
from types import ModuleType, TracebackType
from typing import Any

from . import _tracing


def _is_folder_or_zip(path: str) -> bool:
    for hook in sys.path_hooks:
        try:
            return bool(hook(path))
        except ImportError:
            pass
    return False


def _prepare(main: ModuleType) -> Callable[[], object]:
    """Sets up sys.argv, sys.path and the module as the interpreter would have, and gives what runs the script."""
    run_module = getattr(runpy, "_run_module_as_main")  # what the interpreter calls
    del sys.argv[0]
    if sys.argv[0] == "-m":
        return partial(run_module, sys.argv.pop(1))
    path = os.path.join(os.getcwd(), sys.argv[0])
    if not sys.flags.safe_path:
        del sys.path[0]
    if _is_folder_or_zip(path):
        sys.path.insert(0, path)
        return partial(run_module, "__main__", False)
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    loader: Any = (SourcelessFileLoader if path.endswith(".pyc") else SourceFileLoader)("__main__", path)
    try:
        source = loader.get_data(path)
    except OSError as error:
        print(f"{sys.orig_argv[0]}: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        sys.exit(2)
    vars(main).update(__file__=path, __loader__=loader)
    if sys.version_info < (3, 15):
        vars(main).update(__cached__=None)
    code = loader.get_code("__main__") if path.endswith(".pyc") else compile(source, path, "exec", dont_inherit=True)
    return partial(exec, code, vars(main))


def _hide_own_frames() -> None:
    """The exception goes on to the interpreter, which knows what exit status or signal it calls for."""
    hook = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is not globals():
            frames = frames.tb_next
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.excepthook, sys.last_traceback = hook, frames
        hook(kind, error.with_traceback(frames), frames)

    sys.excepthook = report


if __name__ == "__main__":
    if sys.argv[1:] in (["-h"], ["--help"]):
        print(__doc__, end="")
        sys.exit()
    if sys.argv[1:] in ([], ["-m"]) or sys.argv[1].startswith("-") and sys.argv[1] != "-m":
        print(__doc__, end="", file=sys.stderr)
        sys.exit(2)
    _main = sys.modules["__main__"] = ModuleType("__main__")
    vars(_main).update(__builtins__=builtins, __loader__=BuiltinImporter)
    if sys.version_info < (3, 14):
        vars(_main).update(__annotations__={})
    _is_file = False
    try:
        _run = _prepare(_main)
        _is_file = "__file__" in vars(_main)
        _tracing.start()
        _run()
    except BaseException as _error:
        if _is_file:  # as the interpreter does, so that the script's output comes before its error
            with suppress(Exception):
                sys.stdout.flush()
        if not isinstance(_error, SystemExit):
            _hide_own_frames()
        raise
