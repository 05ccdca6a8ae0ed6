"""Running the expansion where it can be stopped: xacro is a programming language."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.diagnostics import DescriptionError, Finding, Severity, Source
from robosim.formats import input_limits
from robosim.formats.paths import Locator
from robosim.formats.xacro.messages import Reply, Request, rows_of, tree_of
from robosim.formats.xml import parsing as xml
from robosim.formats.xml.decoding import DRAFTS

_SECONDS_VARIABLE = "ROBOSIM_XACRO_SECONDS"
_START_UP_SECONDS = 5.0  # On top of the limit, which the process first tries to keep by itself.


class Expansion(NamedTuple):
    """The expanded tree, the included files as written, and the YAML files that were read."""

    root: Node
    xml_files: list[XmlFile]
    data_files: list[str]


def expand(main: XmlFile, locator: Locator, arguments: Mapping[str, object], findings: list[Finding]) -> Expansion:
    """Expand a xacro file. Raises `DescriptionError` if that fails or passes a limit."""
    request = Request(
        rows=rows_of(main.root),
        folder=locator.folder,
        packages=locator.packages,
        arguments={
            name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()
        },
        seconds=_seconds(main.root.source),
        drafts={file: data.decode("latin-1") for file, data in DRAFTS.get({}).items()},
    )
    reply = _run(request, main.root.source)
    reported = [Finding(code, Severity(severity), *rest) for code, severity, *rest in reply["findings"]]
    if not reply["rows"]:
        raise DescriptionError(reported)
    findings += reported
    return Expansion(tree_of(reply["rows"]), [xml.parse_file(f, []) for f in reply["xml_files"]], reply["data_files"])


def too_slow(source: Source, seconds: float) -> DescriptionError:
    """Return the error for an expansion that ran out of time."""
    hint = f"look for a macro that multiplies itself, or allow more with {_SECONDS_VARIABLE}"
    return codes.TOO_LARGE.error(source, f"xacro did not finish within {seconds:g} s", hint)


def _seconds(source: Source) -> float:
    text = os.environ.get(_SECONDS_VARIABLE) or str(input_limits.XACRO_SECONDS)
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 86_400:
        raise codes.XACRO_FAILED.error(source, f"{_SECONDS_VARIABLE} is {text!r}", "set it to a number of seconds")
    return float(text)


def _run(request: Request, source: Source) -> Reply:
    # The child imports what this process would, and never a module that merely lies in the working folder.
    search_path = os.pathsep.join(entry for entry in sys.path if entry)
    environment = os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "robosim.formats.xacro.worker"],
            input=json.dumps(request).encode(),
            capture_output=True,
            env=environment,
            timeout=request["seconds"] + _START_UP_SECONDS,
        )
        reply: Reply = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise too_slow(source, request["seconds"]) from None
    except OSError as error:
        raise codes.XACRO_FAILED.error(source, f"xacro cannot be started: {error}", "check sys.executable") from None
    except ValueError:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        hint = "look for an expression or macro that grows without bound"
        raise codes.XACRO_FAILED.error(source, f"xacro stopped without a result: {last_words}", hint) from None
    return reply
