"""The fields that declare an MJCF attribute, read and written."""

from typing import Any

from robosim.description.markup import Node
from robosim.formats.xml.fields import Fields
from robosim.schema import declarations


def read_attributes(kind: type, node: Node, fields: Fields, **already_read: Any) -> dict[str, Any]:
    """Return them by field name. As in MuJoCo, the default fills up a list of numbers that is too short."""
    values = already_read
    for field in declarations(kind):
        if field.mjcf in node.attributes and field.name not in values:
            if isinstance(field.default, tuple):
                values[field.name] = tuple(fields.numbers(node, field.mjcf, field.default, fewest=1))
            elif field.choices:
                values[field.name] = fields.choice(node, field.mjcf, field.choices.split(), field.default)
            else:
                read: Any = {bool: fields.flag, int: fields.integer, float: fields.number}[type(field.default)]
                values[field.name] = read(node, field.mjcf, field.default)
    return values


def written_attributes(element: Any) -> dict[str, Any]:
    """Return those that are not at their default, which is MJCF's too."""
    values = ((field, getattr(element, field.name)) for field in declarations(element) if field.mjcf)
    return {field.mjcf: value for field, value in values if value != field.default}
