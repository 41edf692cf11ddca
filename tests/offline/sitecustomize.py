"""Notes each use of the network and each write, in every Python that has this folder on its path.

Connections are also stopped, so that a failing test sends nothing.
"""

import json
import os
import sys

_LOG = os.open(os.environ["WATCH_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_SENDS = {"socket.connect", "socket.sendto", "socket.sendmsg"}


def _note(kind, what):
    os.write(_LOG, json.dumps([kind, what]).encode() + b"\n")


def _watch(event, arguments):
    # A server looks up its own address. Only an internet address is a tuple.
    if (event in _LOOKUPS and arguments[0] != "127.0.0.1") or (
        event in _SENDS and isinstance(arguments[1], tuple)
    ):
        _note("network", f"{event} {arguments}")
        raise OSError("This test allows no network.")
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and not isinstance(arguments[0], int):
        _note("write", os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100


sys.addaudithook(_watch)
