"""Which environment variables a xacro file is given.

Whatever an expression can read it can put into a name, in any disguise. So nothing is blanked out afterwards: the
process that expands the file never holds a value that is not a setting.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from robosim.description.markup import XmlFile
from robosim.formats.paths import SEARCH_VARIABLES, in_variable, variable_path

_CREDENTIAL = re.compile(r"TOKEN|SECRET|CREDENTIAL|PASS(WORD|WD|PHRASE)|(KEY|(^|_)(AUTH|PASS|PIN|PW)|_PWD)($|_)", re.I)
_NUMBERS = re.compile(r"([\s,]*+(?>[-+]?(\d{1,5}(\.\d*)?|\.\d+)(e[-+]?\d+)?|true|false)(?![^\s,]))*\s*", re.I)
_WORD = re.compile(r"[a-z_/][\w/.]{0,23}", re.I | re.ASCII)  # As ROS names links and topics.
_FOR_PYTHON = re.compile(r"PYTHON\w+|(DY)?LD_\w+|LC_\w+|LANG|PATH|SYSTEMROOT", re.I)


def settings_for(files: Sequence[XmlFile], asked: Collection[str], for_report: bool) -> dict[str, str]:
    """Return what `$(env NAME)` gives, for the variables that these files mention or have `asked` for."""
    text = "\n".join(file.text for file in files)
    names = [name for name in os.environ if (name in asked or name in text) and not _CREDENTIAL.search(name)]
    text += "\n".join(["", *_neighbours(files)]) if names else ""
    settings = {}
    for name in names:
        value = os.environ[name]
        is_in_files = re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text)
        if variable_path(name):
            settings[name] = in_variable(name)
        elif _NUMBERS.fullmatch(value) or is_in_files or (_WORD.fullmatch(value) and not for_report):
            settings[name] = value
    return settings


def process_environment(settings: Collection[str]) -> dict[str, str]:
    """Return the little that Python and the search for packages need, with the variables of these settings."""
    needed = {*settings, *SEARCH_VARIABLES}
    return {name: value for name, value in os.environ.items() if name in needed or _FOR_PYTHON.fullmatch(name)}


def _neighbours(files: Sequence[XmlFile]) -> Iterable[str]:
    """A variable often chooses one of the files beside these."""
    for folder in {os.path.dirname(file.file or "") for file in files}:
        with suppress(OSError):
            yield from os.listdir(folder or os.curdir)
