"""Findings for programs: JSON, SARIF 2.1 and GitHub's workflow commands."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

import robosim
from robosim.diagnostics import Finding, Severity, printable
from robosim.validation.rules import RULES, Rule
from robosim.validation.survey import Survey
from robosim_cli.reports.text import summary

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def json_report(survey: Survey) -> str:
    """Return a list with an object for each finding, whose keys are the fields of `Finding`."""
    return json.dumps([asdict(finding) for finding in survey.reported()], indent=2)


def sarif_report(survey: Survey) -> str:
    """Return a SARIF 2.1.0 log of one run."""
    codes = sorted({finding.code for finding in survey.reported()})
    driver = {"name": "robosim", "version": robosim.__version__, "rules": [_sarif_rule(RULES[code]) for code in codes]}
    results = [_sarif_result(finding, codes.index(finding.code)) for finding in survey.reported()]
    log = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
    return json.dumps(log, indent=2)


def github_report(survey: Survey) -> str:
    """Return a workflow command for each finding, which GitHub Actions shows on the line."""
    return "\n".join([*map(_annotation, survey.reported()), summary(survey)])


def _sarif_rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": _literal(rule.summary)},
        "fullDescription": {"text": _literal(rule.text)},
        "help": {"text": _literal(rule.text), "markdown": _literal(rule.text)},
        "defaultConfiguration": {"level": rule.severity},
    }


def _sarif_result(finding: Finding, rule_index: int) -> dict[str, Any]:
    location: dict[str, Any] = {}
    if finding.file:
        path = Path(finding.file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
        region = {"region": {"startLine": finding.line}} if finding.line else {}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, **region}
    if finding.element:
        location["logicalLocations"] = [{"name": finding.element}]
    # Brackets in a SARIF message make a link unless they are escaped.
    text = _literal(_with_hint(finding)).replace("](", "\\](")
    return {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [location] if location else [],
    }


def _literal(text: str) -> str:
    """In SARIF, braces hold a placeholder unless they are doubled."""
    return text.replace("{", "{{").replace("}", "}}")


def _annotation(finding: Finding) -> str:
    title = f"{finding.code} {RULES[finding.code].name}"
    properties = {"file": finding.file and Path(finding.file).as_posix(), "line": finding.line, "title": title}
    written = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{_GITHUB_LEVELS[finding.severity]} {written}::{_escaped(_with_hint(finding))}"


def _with_hint(finding: Finding) -> str:
    return f"{finding.message} ({finding.hint})" if finding.hint else finding.message


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
