"""Zones, plots and messages for the zonetick profiler. They do nothing unless the program is being recorded.

`python3 -m zonetick SCRIPT` makes a zone of every function, with no change to the script.
"""
from ._core import Zone, frame, is_recording, message, plot, text, value, zone

__all__ = ["Zone", "frame", "is_recording", "message", "plot", "text", "value", "zone"]
