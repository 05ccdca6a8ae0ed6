"""The models of Gazebo's Fuel servers, in the cache to which Gazebo has downloaded them."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_URL = re.compile(
    r"https?://(?P<server>[^/]+)/(?:[^/]+/)*?(?P<owner>[^/]*)/?(?<=/)models/+(?P<name>[^/]+)"
    r"(?:/(?P<version>\d+|tip)(?=/|$))?(?:/files(?=/|$))?/*(?P<path>.*)",
    re.IGNORECASE,
)
_VARIABLES = ("GZ_FUEL_CACHE_PATH", "IGN_FUEL_CACHE_PATH")
_USUAL_CACHES = ("~/.gz/fuel", "~/.ignition/fuel")
_ONE_SERVER = ("fuel.gazebosim.org", "fuel.ignitionrobotics.org")


class FuelModel(NamedTuple):
    """What a URL names: a model, and the `path` of a file in it or ""."""

    server: str
    owner: str
    name: str
    version: str
    path: str

    def cached_folder(self) -> str | None:
        """Return the folder of that version, or else of the newest that is there."""
        caches = [Path(os.path.expanduser(c)) for c in (*filter(None, map(os.getenv, _VARIABLES)), *_USUAL_CACHES)]
        servers = (self.server, *_ONE_SERVER) if self.server in _ONE_SERVER else (self.server,)
        for cache in caches:
            for server in servers:
                found = [cache]
                for step in (server, self.owner, "models", self.name):
                    found = [inner for folder in found for inner in _inside(folder) if _is_named(inner, step)]
                versions = {int(v.name): v for folder in found for v in _inside(folder) if v.name.isdecimal()}
                wanted = int(self.version) if self.version.isdecimal() else max(versions, default=0)
                if wanted in versions:
                    return str(versions[wanted])
        return None


def fuel_model(uri: str) -> FuelModel | None:
    """Return what a URI names, if that is on a Fuel server."""
    match = _URL.fullmatch(uri.strip()) if len(uri) < 2_000 else None
    if match is None:
        return None
    server, owner, name, version, path = (unquote(part or "") for part in match.groups())
    return FuelModel(server.lower(), owner, name, version, path)


def _inside(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []


def _is_named(folder: Path, name: str) -> bool:
    return unquote(folder.name).lower() == name.lower()
