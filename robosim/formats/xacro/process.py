"""Running the expansion where it can be stopped: xacro is a programming language."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple

from robosim.description import codes
from robosim.description.markup import Node, XmlFile
from robosim.description.reading import UnchosenError
from robosim.diagnostics import DescriptionError, Finding, Severity, Source
from robosim.formats import input_limits
from robosim.formats.paths import Locator
from robosim.formats.sought import note_sought
from robosim.formats.xacro.environment import process_environment, settings_for
from robosim.formats.xacro.messages import Reply, Request, rows_of, tree_of
from robosim.formats.xml import parsing as xml
from robosim.formats.xml.decoding import DRAFTS

_SECONDS_VARIABLE = "ROBOSIM_XACRO_SECONDS"
_MOST_ROUNDS = 8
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
        trusted=list(map(str, locator.trust.paths)),
        for_report=locator.trust.for_report,
        arguments={
            name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in arguments.items()
        },
        variables=settings_for([main], (), locator.trust.for_report),
        seconds=_seconds(main.root.source),
        drafts={file: data.decode("latin-1") for file, data in DRAFTS.get({}).items()},
    )
    for _ in range(_MOST_ROUNDS):  # Only the expansion shows which files are included, and which variables they use.
        reply = _run(request, main.root.source)
        note_sought(reply["sought"])
        included = [xml.parse_file(file, []) for file in reply["xml_files"]]
        lacking = [name for name in reply["unset"] if name in os.environ]
        settings = settings_for([main, *included], lacking, locator.trust.for_report) if lacking else {}
        if settings.keys().isdisjoint(lacking):
            break
        request["variables"] |= settings
    reported = [Finding(code, Severity(severity), *rest) for code, severity, *rest in reply["findings"]]
    reported += [_withheld(name, Source(*reply["unset"][name])) for name in lacking]
    if not reply["rows"]:
        choices = _choices(request, reply, main.root.source) if request["for_report"] else {}
        raise UnchosenError(reported, choices) if choices else DescriptionError(reported)
    findings += reported
    return Expansion(tree_of(reply["rows"]), included, reply["data_files"])


def _choices(request: Request, reply: Reply, source: Source) -> dict[str, list[str]]:
    """Return an argument with the values that lead to a file. One that is blank shows its part once it has a value."""
    arguments = dict(request["arguments"])
    for _ in range(_MOST_ROUNDS):
        if reply["choices"] or not (blanks := [name for name in reply["blanks"] if name not in arguments]):
            break
        arguments |= {name: f"unchosen{len(arguments) + index}" for index, name in enumerate(blanks)}
        reply = _run(request | {"arguments": arguments}, source)
    return reply["choices"]


def _withheld(name: str, source: Source) -> Finding:
    message = f"the environment variable {name} may be private, so it counts as not set"
    return codes.XACRO_MESSAGE.at(source, message, f'to use it, give --arg {name}:="${name}", or xacro_args in Python')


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
    environment = process_environment(request["variables"]) | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"}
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
