"""The live page in the browser, through viser. Only the modules here need the `view` extra."""

from robosim.diagnostics import require_extra

require_extra("view", "the live viewer")
