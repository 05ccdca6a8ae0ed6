"""The process that expands one xacro file: a request on standard input, a reply on standard output."""

import dataclasses
import json
import math
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from robosim.diagnostics import DescriptionError, Finding
from robosim.formats import input_limits
from robosim.formats.paths import Locator
from robosim.formats.sought import files_sought
from robosim.formats.trust import Trust
from robosim.formats.xacro.expander import Expander
from robosim.formats.xacro.messages import Reply, Request, Row, rows_of, tree_of
from robosim.formats.xacro.process import too_slow
from robosim.formats.xml.decoding import DRAFTS

_BARRED_EVENTS = ("subprocess.", "socket.", "ctypes.", "shutil.", "os.")
_READING_EVENTS = ("os.listdir", "os.scandir")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_RECURSION = 5_000  # A macro that calls itself to count takes several frames a round.


def main() -> None:
    """Answer the request, within its limits."""
    request: Request = json.load(sys.stdin.buffer)
    DRAFTS.set({file: text.encode("latin-1") for file, text in request["drafts"].items()})
    trust = Trust(tuple(map(Path, request["trusted"])), request["for_report"])
    locator = Locator(request["folder"], request["packages"], trust=trust)
    expander = Expander(tree_of(request["rows"]), locator, request["variables"] | request["arguments"])

    sought: set[str] = set()

    def reply(rows: list[Row], findings: list[Finding]) -> NoReturn:
        fields = [dataclasses.astuple(finding) for finding in findings]
        answer = Reply(
            rows=rows,
            findings=fields,
            xml_files=expander.xml_files,
            data_files=expander.data_files,
            sought=sorted(sought),
            unset=expander.unset,
            choices=expander.choices,
            blanks=expander.blanks,
        )
        print(json.dumps(answer), flush=True)
        os._exit(0)  # At once: xacro would swallow an exception from the alarm.

    if sys.platform != "win32":
        signal.signal(
            signal.SIGALRM, lambda *_: reply([], list(too_slow(expander.source, request["seconds"]).findings))
        )
        signal.setitimer(signal.ITIMER_REAL, request["seconds"])
        _limit_resources(request["seconds"])
    sys.setrecursionlimit(_RECURSION)
    sys.dont_write_bytecode = True
    sys.addaudithook(_bar_side_effects)
    try:
        with files_sought() as sought:
            rows, errors = rows_of(expander.expanded(request["arguments"])), []
    except DescriptionError as error:
        rows, errors = [], list(error.findings)
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, 0)
    reply(rows, errors + expander.findings)


def _limit_resources(seconds: float) -> None:
    """The limit on processor time ends this process even if its parent is gone."""
    import resource

    for kind, wanted in (
        (resource.RLIMIT_DATA, input_limits.XACRO_MEMORY_BYTES),
        (resource.RLIMIT_CPU, math.ceil(seconds) + 10),
    ):
        soft, hard = resource.getrlimit(kind)
        with suppress(ValueError):  # macOS refuses a limit on memory.
            resource.setrlimit(kind, (wanted if soft == resource.RLIM_INFINITY else min(soft, wanted), hard))


def _bar_side_effects(event: str, arguments: tuple[object, ...]) -> None:
    is_write = event == "open" and isinstance(arguments[2], int) and arguments[2] & _WRITING
    if is_write or (event.startswith(_BARRED_EVENTS) and event not in _READING_EVENTS):
        raise PermissionError(f"a xacro file may only read, and this one tried {event}")


if __name__ == "__main__":
    main()
