"""Names that are alike: by a typo, or because they belong to twins or to neighbours in a row."""

import re
from collections.abc import Iterable
from functools import lru_cache

from robosim.description.phrases import suggestion

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_LEG_CODE = re.compile(r"[fhrmb][lr]|[lr][fhrmb]")


@lru_cache(maxsize=4096)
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


def is_typo_of(word: str, meant: str) -> bool:
    """Return whether a word differs only in letter case, or by one letter lost, added, changed or moved."""
    ours, theirs = word.lower(), meant.lower()
    while ours and ours[0] == theirs[:1]:
        ours, theirs = ours[1:], theirs[1:]
    while ours and ours[-1] == theirs[-1:]:
        ours, theirs = ours[:-1], theirs[:-1]
    return max(len(ours), len(theirs)) <= 1 or (len(ours) == 2 and ours == theirs[::-1])


def name_meant(name: str, known: Iterable[str], may_guess: bool) -> str | None:
    """Return the one known name that differs only in case or punctuation.

    As a guess, a word of four letters may also have a typo in it: but a waist is no wrist.
    """
    words = [word.lower() for word in _WORDS.findall(name)]

    def is_near(other: str) -> bool:
        theirs = [word.lower() for word in _WORDS.findall(other)]
        if len(words) != len(theirs) or words == theirs:
            return "".join(words) == "".join(theirs) and name.isascii()
        (ours, meant), *more = [pair for pair in zip(words, theirs, strict=True) if pair[0] != pair[1]]
        is_other_side = ours[1:] == meant[1:] and {ours[0], meant[0]} == {"l", "r"}
        return may_guess and not more and len(meant) >= 4 and is_typo_of(ours, meant) and not is_other_side

    near = list(filter(is_near, namesakes(name, known)))
    return near[0] if len(near) == 1 else None


def name_hint(name: str, known: Iterable[str], otherwise: str) -> str:
    """Return "did you mean ...?" if a known name is near this one."""
    return suggestion(name, namesakes(name, known), otherwise)
