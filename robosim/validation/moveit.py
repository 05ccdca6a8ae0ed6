"""MoveIt's `joint_limits.yaml`, read with its line numbers."""

import math
import os
import re
from collections.abc import Iterator

import yaml

from robosim.diagnostics import Source
from robosim.files import StrPath
from robosim.formats.text_files import InputError, read_text
from robosim.validation.rules.overrides import SWITCH_OF, Override, Setting

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_MOST_NESTED = 6


def read_overrides(path: StrPath) -> tuple[Override, ...]:
    """Return the entries under `joint_limits`, which may be nested as ROS 2 parameters are."""
    file = os.fspath(path)
    try:
        documents = list(yaml.compose_all(read_text(path).replace("\xa0", " "), yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        problem = "YAML is indented with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise InputError(f"this is not YAML: {problem}", Source(file, line)) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"this is not YAML: {str(error).splitlines()[0]}", Source(file)) from None
    tables = list(_limit_tables(documents))
    if not tables:
        raise InputError("there is no `joint_limits` key with joints under it", Source(file))
    return tuple(
        Override(name, {key: _setting(file, key, node) for key, (_, node) in _entries(file, entry).items()}, source)
        for table in tables
        for name, (source, entry) in _entries(file, table).items()
    )


def _limit_tables(level: list[yaml.Node]) -> Iterator[yaml.Node]:
    for _ in range(_MOST_NESTED):
        pairs = [pair for node in dict.fromkeys(level) if isinstance(node, yaml.MappingNode) for pair in node.value]
        if tables := [v for k, v in pairs if k.value == "joint_limits" and isinstance(v, yaml.MappingNode)]:
            yield from tables
            return
        level = [value for _, value in pairs]


def _entries(file: str, node: yaml.Node, depth: int = 0) -> dict[str, tuple[Source, yaml.Node]]:
    """Return a mapping's values, and where their keys are, with `<<` merges applied."""
    if isinstance(node, yaml.ScalarNode) and not node.value:
        return {}
    if not isinstance(node, yaml.MappingNode) or depth > _MOST_NESTED:
        raise InputError("expected `name: value` lines here", _source(file, node))
    merged: dict[str, tuple[Source, yaml.Node]] = {}
    own: dict[str, tuple[Source, yaml.Node]] = {}
    for key, value in node.value:
        name = str(key.value)
        if name == "<<":
            for base in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                merged = _entries(file, base, depth + 1) | merged
        elif name in own:
            raise InputError(f"{name!r} is given twice, here and on line {own[name][0].line}", _source(file, key))
        else:
            own[name] = _source(file, key), value
    return merged | own


def _setting(file: str, key: str, node: yaml.Node) -> Setting:
    source, text = _source(file, node), node.value.strip() if isinstance(node, yaml.ScalarNode) else "a list or table"
    if key in SWITCH_OF.values():
        if text.lower() not in _WORDS:
            raise InputError(f"{key} takes true or false, not {text!r}", source)
        return Setting(_WORDS[text.lower()], source)
    if key not in SWITCH_OF:
        return Setting(None, source)
    try:
        number = float(re.sub(r"\.(?=inf$|nan$)", "", text.lower()))
    except ValueError:
        raise InputError(f"{key} takes a number such as 1.5, not {text!r}", source) from None
    return Setting(math.radians(number) if node.tag == "!degrees" else number, source)


def _source(file: str, node: yaml.Node) -> Source:
    return Source(file, node.start_mark.line + 1)
