"""Every kind of finding that robosim gives, for `robosim explain` and the manual's page of rules."""

from robosim.description.registry import declare
from robosim.formats import losses
from robosim.validation.rules import RULES, Rule

_WRITERS_TEXTS = {
    losses.LEFT_OUT: """The format being written cannot hold something, so it was left out.

        `robosim convert` and `robosim.save` give this finding, and name the elements.
        """,
    losses.CHANGED: """The format being written cannot hold something exactly, so the nearest thing was written.

        The written robot behaves differently. `robosim diff` compares the two.
        """,
    losses.REWRITTEN: """Something was written in another form, because the format has no word for it.

        The written robot behaves the same.
        """,
}
for _code, _text in _WRITERS_TEXTS.items():
    declare(_code.code, _code.name, _code.severity, _text)

FAMILIES = {
    "LIM": "Limits",
    "PHY": "Limits against physics",
    "SFT": "Leaning on softness",
    "SYM": "Left against right",
    "INE": "Mass and inertia",
    "GEO": "Sizes",
    "MSH": "Mesh files",
    "TRE": "Structure",
    "SPL": "Spelling",
    "VAL": "Values",
    "XML": "Files",
    "XAC": "xacro",
    "ROS": "ROS's frames",
    "POR": "Other tools",
    "CTL": "Controllers and Gazebo",
    "SIM": "Simulation",
    "MOT": "Motions",
    "OVR": "MoveIt's overrides",
    "SRD": "SRDF",
    "CFG": "Configuration",
    "OUT": "Writing",
}


def all_rules() -> list[Rule]:
    """Return the rules family by family, in order of code."""
    return sorted(RULES.values(), key=lambda rule: (list(FAMILIES).index(rule.code[:3]), rule.code))


def manual_page() -> str:
    """Return the text of `docs/rules.md`."""
    rules = all_rules()
    lines = [
        "# Rules",
        "",
        "An error is wrong, a warning is very likely wrong, and a note is worth knowing. A code never changes its",
        "meaning. [Validating](validating.md) says how to choose and silence rules. `robosim explain CODE` prints the",
        "text of one, and `robosim explain --markdown` writes this page from the rules' own docstrings.",
    ]
    for family, title in FAMILIES.items():
        members = [rule for rule in rules if rule.code.startswith(family)]
        lines += ["", f"## {title}", "", "| Code | Name | Severity |", "|---|---|---|"]
        lines += [f"| [{rule.code}](#{rule.code.lower()}) | {rule.name} | {rule.severity} |" for rule in members]
        for rule in members:
            lines += ["", f"### {rule.code}", "", f"**{rule.name}** ({rule.severity}). {rule.text}"]
    return "\n".join(lines) + "\n"
