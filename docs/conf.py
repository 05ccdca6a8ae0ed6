"""Sphinx's settings for the manual. Its front page is the README, whose table of pages also makes the sidebar."""

import re
from enum import Enum
from pathlib import Path

import robosim

project, release = "robosim", robosim.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme, html_title, html_show_copyright, html_copy_source = "furo", f"robosim {release}", False, False
default_role = "code"  # Docstrings put names in single backticks.
myst_heading_anchors = 3
add_module_names, toc_object_entries_show_parents = False, "hide"
autodoc_typehints, autodoc_member_order = "none", "groupwise"
autodoc_default_options = {"members": True, "inherited-members": "object, tuple, str, BaseException, Env, VectorEnv"}


def _prepare(_app: object, page: str, source: list[str]) -> None:
    source[0] = re.sub(r'^```(\w+) title="(.+)"$', r"```{code-block} \1\n:caption: \2", source[0], flags=re.MULTILINE)
    if page == "index":
        manual = (Path(__file__).parents[1] / "README.md").read_text("utf-8").partition("\n## Manual\n")[2]
        for caption, links in re.findall(r"^\| (.+?) \| (\[.*) \|$", manual, re.MULTILINE):
            pages = "\n".join(re.findall(r"\(docs/([\w-]+)\.\w+\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def _skip(_app: object, _kind: str, _name: str, member: object, skip: bool, _options: object) -> bool:
    """List the members of enums, and not the fields of named tuples, which their classes describe."""
    return not isinstance(member, Enum) and (skip or (member.__doc__ or "").startswith("Alias for field"))


def setup(app):
    app.connect("autodoc-skip-member", _skip)
    app.connect("source-read", _prepare)
