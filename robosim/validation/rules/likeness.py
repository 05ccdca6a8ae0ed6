"""Names that are alike: by a slip of the pen, or because they belong to twins or to neighbours in a row."""

import re
from collections.abc import Iterable

from robosim.description.phrases import suggestion

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LEG_CODE = re.compile(r"[fhrmb][lr]|[lr][fhrmb]")


def sideless(name: str) -> set[tuple[tuple[str, ...], str]]:
    """Return each way to read a name as one with a side in it: its other words, and "l" or "r"."""
    words = [word.lower() for word in _WORDS.findall(name)]
    readings = set()
    for index, word in enumerate(words):
        letters = "[lr]" if len(word) == 1 or _LEG_CODE.fullmatch(word) else "^[lr](?=arm|leg|hip|hand|foot|wheel)"
        for match in re.finditer(f"left|right|{letters}", word):
            rest = f"{word[: match.start()]}*{word[match.end() :]}"
            readings.add(((*words[:index], rest, *words[index + 1 :]), match[0][0]))
    return readings


def are_opposite(first: str | None, second: str | None) -> bool:
    """Return whether two names differ only in one side."""
    theirs = sideless(second or "")
    return any((words, "r" if side == "l" else "l") in theirs for words, side in sideless(first or ""))


def namesakes(name: str, known: Iterable[str]) -> list[str]:
    """Return the names that `name` could be a misspelling of. Another number or side makes another part."""
    numbers = re.findall(r"\d+", name)
    return [other for other in sorted(known) if re.findall(r"\d+", other) == numbers and not are_opposite(name, other)]


def name_hint(name: str, known: Iterable[str], otherwise: str) -> str:
    """Return "did you mean ...?" if a known name is near this one."""
    return suggestion(name, namesakes(name, known), otherwise)
