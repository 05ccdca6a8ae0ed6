"""`robosim explain`."""

from typing import Annotated

import typer

from robosim_cli.reports import write_as_utf8
from robosim_cli.terminal import print_table


def command(
    rule: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="A code, the beginning of some, or a rule's name.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print all rules as one Markdown page.")] = False,
) -> None:
    """Say what a rule finds, why it matters, and how to fix it. With no code, list the rules.

    \b
    Examples:
      robosim explain LIM011
      robosim explain INE
    """
    from robosim.validation.catalogue import all_rules, manual_page
    from robosim.validation.selection import codes_of

    codes = codes_of(rule or "ALL")
    rules = [known for known in all_rules() if known.code in codes]
    if markdown:
        write_as_utf8()
        print(manual_page(), end="")
    elif len(rules) == 1:
        print(f"{rules[0].code} {rules[0].name} ({rules[0].severity})\n\n{rules[0].text}")
    else:
        print_table(("code", "severity", "name", "finds"), ((r.code, r.severity, r.name, r.summary) for r in rules))
