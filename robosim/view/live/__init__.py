"""The live page in the browser, through viser. Only the modules here need the `view` extra."""

from importlib.util import find_spec

from robosim.diagnostics import RobosimError

if find_spec("viser") is None:
    raise RobosimError('the live viewer needs viser; install it with: pip install "viser>=1.1"')
