"""Prints what a script can see of how it was started, and then ends in the way that its first argument names."""
import sys

print(sys.argv, sys.path, sys.modules["__main__"].__dict__ is globals(), sys.getprofile(), sys.gettrace())
print(sorted((key, value if isinstance(value, str) else type(value)) for key, value in globals().items()))


def end(how):
    if how == "raise":
        raise ValueError("bad") from KeyError()
    if how == "interrupt":
        raise KeyboardInterrupt
    sys.exit({"status": 7, "text": "said"}.get(how))


end(sys.argv[1])
