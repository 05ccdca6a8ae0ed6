"""Finding a file whose name was written on a system that ignores letter case."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from robosim.formats.sought import note_sought

Stamps = dict[str, tuple[int, int] | None]


class Listings:
    """Remembers the folders that it has read, since one search tries dozens of paths in the same few."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[str, str]] = {}
        self._folders: dict[str, str | None] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Listings, ()  # A copy may wake up on another machine.

    def file(self, path: str) -> str | None:
        """Return the file at `path`, or one whose path differs only in letter case or in how accents are stored."""
        note_sought([path])
        head, name = os.path.split(path)
        folder = self._folder(head)
        if folder is None:
            return None
        if os.path.isfile(path):
            return path
        found = os.path.join(folder, self.entries(folder).get(_folded(name), ""))
        return found if os.path.isfile(found) else None

    def entries(self, folder: str) -> dict[str, str]:
        """Return the names in a folder, sorted, by their folded form."""
        if folder not in self._entries:
            try:
                names = sorted(os.listdir(folder or os.curdir))
            except (OSError, ValueError):
                names = []
            self._entries[folder] = {_folded(name): name for name in names}
        return self._entries[folder]

    def _folder(self, path: str) -> str | None:
        missing = []
        while path not in self._folders:
            head, name = os.path.split(path)
            if head == path or os.path.isdir(path):
                self._folders[path] = path
            else:
                missing.append((path, name))
                path = head
        found = self._folders[path]
        for path, name in reversed(missing):
            if found is not None:
                entry = name if name in (os.curdir, os.pardir) else self.entries(found).get(_folded(name))
                found = entry and os.path.join(found, entry)
            self._folders[path] = found
        return found


def existing(path: str) -> str | None:
    """Return the file at `path`, forgiving letter case as `Listings.file` does."""
    return Listings().file(path)


def stamps_of(paths: Iterable[str]) -> Stamps:
    """Return the time and size of the file at each path, or None where there is none."""
    listings, stamps = Listings(), Stamps(dict.fromkeys(paths))
    for path in stamps:
        with suppress(OSError):
            status = os.stat(listings.file(path) or "")
            stamps[path] = status.st_mtime_ns, status.st_size
    return stamps


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
