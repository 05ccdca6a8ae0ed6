"""The xacro package, made to read files our way, find packages with no ROS, and say where it is.

This changes the package's functions for good, so it only runs in the worker process.
"""

import ast
import io
import os
import re
from collections.abc import Callable
from typing import Any
from xml.dom import minidom

import xacro
from xacro import substitution_args

from robosim.description import codes
from robosim.description.markup import Node
from robosim.description.phrases import listed
from robosim.diagnostics import DescriptionError, Finding, Source, nearest
from robosim.formats import input_limits
from robosim.formats.listings import existing
from robosim.formats.paths import Locator, split_package
from robosim.formats.trust import HOW_TO_TRUST
from robosim.formats.xacro.choices import argument_hint, working_values
from robosim.formats.xacro.dom import from_dom, source_of, to_dom
from robosim.formats.xacro.omissions import (
    AbsentPackageError,
    Omissions,
    absence,
    cause_of,
    join_pieces,
    without_unknowns,
)
from robosim.formats.xacro.yaml_numbers import trace_numbers
from robosim.formats.xml import decoding
from robosim.formats.xml import parsing as xml

_HINTS = {
    "Undefined substitution argument": "give it with --arg NAME:=VALUE, or xacro_args in Python",
    "environment variable": "set it, or give it with --arg NAME:=VALUE",
    "unknown macro name": "include the file that defines it, before this line",
    "is not defined": "define it with <xacro:property>, before this line",
    "the package": "say where it is with --package NAME=DIR, or packages in Python",
    "there is no file": "if the path has an argument in it, check that it is given with --arg NAME:=VALUE",
}
_URI = re.compile(r"(?:package|env)://.*", re.DOTALL)  # xacro takes one for a relative path, and puts a folder first.
_CHATTER = ("deprecated", "redefining global symbol", "inconsistent namespace")
# The ways from a generator or a coroutine to the interpreter's frames, and on from those.
_FRAME_ATTRIBUTES = {
    *(f"{kind}_{part}" for kind in ("gi", "cr", "ag") for part in ("frame", "code", "yieldfrom")),
    *("tb_frame", "f_back", "f_globals", "f_builtins", "f_locals", "f_code"),
}


class Expander:
    """Expands one file. `source` is the element that xacro is working on, and `variables` are its environment.

    After a failure, `choices` may have an argument with the values that would lead to a file, and `blanks` has the
    arguments that are empty or undefined.
    """

    def __init__(self, root: Node, locator: Locator, variables: dict[str, str]) -> None:
        self.unset: dict[str, Source] = {}
        self._variables = variables
        # `_find` turns the backslashes of a folder round.
        self._trust = locator.trust.with_paths(str(path).replace("\\", "/") for path in locator.trust.paths)
        self.source = root.source
        self.findings: list[Finding] = []
        self.xml_files: list[str] = []
        self.data_files: list[str] = []
        self._root, self._locator = root, locator
        self._old_macros: set[str] = set()
        self._arguments_seen: set[str] = set()
        self._missing_file = ""
        self.choices: dict[str, list[str]] = {}
        self.blanks: list[str] = []
        self._omissions = Omissions()

    def expanded(self, arguments: dict[str, str]) -> Node:
        """Return the expanded tree. Raises `DescriptionError` at the element where xacro failed."""
        self._take_over()
        document = to_dom(_with_attributes_last(self._root), self._old_macros)
        xacro.init_stacks(self._root.source.file)
        xacro.substitution_args_context["filename"] = self._root.source.file
        try:
            xacro.process_doc(document, mappings=dict(arguments))
        except Exception as error:  # An expression can raise anything.
            raise self._failure(error) from None
        self._report_unused(arguments)
        root = from_dom(document)
        if self._omissions.absent:
            self._close_gaps(root)
        return root

    def _close_gaps(self, root: Node) -> None:
        """Say what absent packages have cost, and fail if that is all of the robot."""
        tree = root.find_all("link") + root.find_all("joint")
        omitted, absent = self._omissions.calls + without_unknowns(root), self._omissions.absent
        is_library = self._root.find("xacro:macro") is not None and not omitted
        if root.tag != "robot" or not (root.find("link") or is_library):
            first = next(iter(absent.values()))
            raise codes.XACRO_FAILED.error(first.source, f"xacro failed: {first}", _HINTS["the package"], first.package)
        if self._omissions.lacks_definitions or not set(tree) <= set(root.children):
            omitted += join_pieces(root)
        for package, error in absent.items():
            finding = absence(package, error.source, self._locator.folder, listed(omitted) or "what it defines")
            self.findings.append(finding)

    def _take_over(self) -> None:
        xacro.parse, xacro.open = self._parse, self._open_yaml
        xacro.warning = xacro.error = self._warn
        trace_numbers(xacro)
        xacro.eval_all = self._tracked(xacro.eval_all)
        xacro.handle_macro_call = self._tracked(self._with_old_calls(xacro.handle_macro_call))
        xacro.process_include = self._tracked(xacro.process_include)
        xacro.reqd_attrs = self._noted(xacro.reqd_attrs)
        xacro.safe_eval = _without_internals(xacro.safe_eval)
        if self._locator.trust.for_report:
            self._omissions.take_over(xacro)
        functions = substitution_args._eval_dict["__builtins__"]  # $(eval) would otherwise get all of Python's.
        substitution_args.eval = lambda expression, _, names: xacro.safe_eval(expression, dict(functions), names)
        substitution_args._eval_find = substitution_args._eval_dict["find"] = self._find
        substitution_args._eval_env = substitution_args._eval_dict["env"] = self._variable
        substitution_args._eval_optenv = substitution_args._eval_dict["optenv"] = self._optional_variable
        xacro._global_symbols["python"]["vars"] = _public_vars
        dirname = substitution_args._eval_dirname
        substitution_args._eval_dirname = lambda filename: dirname(filename).replace("\\", "/")
        for name in ("warning", "error"):
            xacro._global_symbols["xacro"][name] = self._warn

    def _tracked(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Keep `source` on a function's element while it runs, and leave it there if it fails."""

        def tracked(element: Any, *arguments: Any) -> Any:
            outer, self.source = self.source, source_of(element)
            result = function(element, *arguments)
            self.source = outer
            return result

        return tracked

    def _noted(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Each built-in tag starts by asking for its attributes."""

        def noted(element: Any, *arguments: Any) -> Any:
            self.source = source_of(element)
            if element.tagName == "xacro:arg":
                self._arguments_seen.add(element.getAttribute("name"))
            return function(element, *arguments)

        return noted

    def _with_old_calls(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(element: Any, *arguments: Any) -> Any:
            if element.tagName in self._old_macros:
                element.tagName = element.nodeName = f"xacro:{element.tagName}"
            return function(element, *arguments)

        return call

    def _located(self, name: str) -> str:
        if len(self.xml_files) + len(self.data_files) >= input_limits.INCLUDED_FILES:
            hint = f"the limit is {input_limits.INCLUDED_FILES:,} files"
            raise codes.TOO_LARGE.error(self.source, "there are too many includes", hint)
        uri = _URI.search(name)
        reference = self._locator.expect(uri[0] if uri else name)
        split = split_package(reference)
        if path := self._locator.find(reference) if uri or split else existing(name.replace("\\", "/")):
            return path
        if split:
            message = f"the package {split[0]!r} was not found, nor {split[1]!r} near the file"
            is_there = self._locator.package_folders(split[0])
            raise FileNotFoundError(message) if is_there else AbsentPackageError(message, split[0], self.source)
        self._missing_file = reference if uri else os.path.normpath(name)
        raise FileNotFoundError(f"there is no file {self._missing_file!r}")

    def _parse(self, _stream: None, name: str) -> minidom.Document:
        try:
            file = xacro.filestack[-1] = self._located(name)
        except FileNotFoundError as error:
            xacro.filestack.pop()
            raise xacro.XacroException(exc=error) from None  # The form that an optional include forgives.
        if len(xacro.filestack) > input_limits.INCLUDE_DEPTH:
            message = f"includes are nested more than {input_limits.INCLUDE_DEPTH} deep"
            raise codes.TOO_LARGE.error(self.source, message, "look for a file that includes itself")
        root = xml.parse_file(file, self.findings, self.source, self._trust).root
        if file not in self.xml_files:
            self.xml_files.append(file)
            self._trust = self._trust.with_descriptions([file])
        return to_dom(root, self._old_macros)

    def _open_yaml(self, name: str) -> io.StringIO:
        file = self._located(name)
        if not self._trust.covers(file):
            message = f"the YAML file {os.path.basename(file)!r} is hidden or outside the robot's folders"
            raise codes.UNREADABLE_FILE.error(self.source, message, HOW_TO_TRUST)
        if file not in self.data_files:
            self.data_files.append(file)
        stream = io.StringIO(decoding.read_text(file, [], self.source), newline=None)
        stream.name = file
        return stream

    def _find(self, package: str) -> str:
        """A package that only holds meshes, or a plugin's settings, need not be there for the robot to load.

        The path may land inside a Python string, where a backslash would start an escape.
        """
        return next(iter(self._locator.package_folders(package)), f"package://{package}").replace("\\", "/")

    def _optional_variable(self, name: str, default: Any = "") -> Any:
        self._arguments_seen.add(name)
        if name not in self._variables:
            self.unset.setdefault(name, self.source)
        return self._variables.get(name, default)

    def _variable(self, name: str) -> str:
        if (value := self._optional_variable(name, None)) is None:
            raise xacro.XacroException(f"the environment variable {name} is not set")
        return str(value)

    def _warn(self, *words: object, **_options: object) -> str:
        message = " ".join(" ".join(map(str, words)).split())
        if not any(word in message for word in _CHATTER):
            finding = codes.XACRO_MESSAGE.at(self.source, f"xacro: {message}", "the expansion went on")
            self.findings += [finding] * (finding not in self.findings[-100:])
        return ""

    def _report_unused(self, arguments: dict[str, str]) -> None:
        """One set of arguments may serve many files, so only a likely misspelling is worth a word."""
        for name in sorted(arguments.keys() - self._arguments_seen):
            if guess := nearest(name, self._arguments_seen - arguments.keys(), cutoff=0.75):
                message = f"the file declares no argument {name!r}"
                self.findings.append(codes.XACRO_MESSAGE.at(self._root.source, message, f"did you mean {guess!r}?"))

    def _failure(self, error: BaseException) -> DescriptionError:
        cause = cause_of(error)
        if isinstance(cause, DescriptionError):
            return cause
        if isinstance(cause, MemoryError):
            message = f"xacro needs more than {input_limits.XACRO_MEMORY_BYTES >> 20} MiB of memory"
            return codes.TOO_LARGE.error(self.source, message, "look for an expression that grows without bound")
        if isinstance(cause, RecursionError):
            return codes.TOO_LARGE.error(self.source, "macros are nested too deeply", "look for one that calls itself")
        reason = " ".join(str(error).split())[:500] or type(error).__name__
        hint = next((hint for words, hint in _HINTS.items() if words in reason), "correct this element")
        arguments = xacro.substitution_args_context["arg"]
        self.blanks = re.findall(r"Undefined substitution argument (\S+)", reason)[:1]
        if isinstance(cause, FileNotFoundError) and repr(self._missing_file) in str(cause):
            reason, self.choices = str(cause), working_values(self._missing_file, arguments, self._trust)
            self.blanks = [name for name, value in arguments.items() if value == ""]
            for name, values in self.choices.items():
                hint = f"the argument {name} is {arguments[name]!r}; {argument_hint(name, values)}"
        return codes.XACRO_FAILED.error(self.source, f"xacro failed: {reason}", hint)


def _with_attributes_last(root: Node) -> Node:
    """Let the root's attributes use arguments and properties that are only declared inside it."""
    late = {name: value for name, value in root.attributes.items() if "$" in value}
    setters = [Node("xacro:attribute", {"name": name, "value": value}, root.source, []) for name, value in late.items()]
    early = {name: value for name, value in root.attributes.items() if name not in late}
    return Node(root.tag, early, root.source, root.children + setters)


def _public_vars(thing: object) -> dict[str, Any]:
    return {
        name: value for name, value in vars(thing).items() if not name.startswith("_") and name not in _FRAME_ATTRIBUTES
    }


def _without_internals(evaluate: Callable[..., Any]) -> Callable[..., Any]:
    """xacro bars Python's internals only at the top of an expression, and not inside a lambda or a comprehension."""

    def checked(expression: str, *symbols: Any) -> Any:
        for node in ast.walk(ast.parse(expression.strip(), "<expression>", "eval")):
            name = node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
            if name.startswith("__") or (isinstance(node, ast.Attribute) and name in _FRAME_ATTRIBUTES):
                raise xacro.XacroException(f"the name {name} is not allowed")
        return evaluate(expression, *symbols)

    return checked
