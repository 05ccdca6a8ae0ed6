"""Small SDFormat files for the tests of its reader and writer."""

INERTIAL = (
    "<inertial><pose>0.1 0 0.02 0.1 0.2 0.3</pose><mass>1.5</mass>"
    "<inertia><ixx>0.02</ixx><iyy>0.03</iyy><izz>0.04</izz><ixy>0.001</ixy></inertia></inertial>"
)


def link(name, pose="", inside=INERTIAL, attributes=""):
    return f'<link name="{name}"><pose {attributes}>{pose}</pose>{inside}</link>\n'


def axis(xyz="0 1 0", inside="", tag="axis"):
    return f"<{tag}><xyz>{xyz}</xyz>{inside}</{tag}>"


def joint(name, parent, child, kind="revolute", inside=None):
    inside = axis() if inside is None else inside
    return f'<joint name="{name}" type="{kind}"><parent>{parent}</parent><child>{child}</child>{inside}</joint>\n'


def shape(form, beside="", tag="collision", name="shape"):
    return f'<{tag} name="{name}"><geometry>{form}</geometry>{beside}</{tag}>'


def model(*parts, name="sample"):
    return f'<model name="{name}">\n{"".join(parts)}</model>'


def sdf(*parts, version="1.9"):
    """One model. Its first part is on line 2, and each link or joint takes one line."""
    return f'<sdf version="{version}">{model(*parts)}</sdf>'


def world(*parts, version="1.9"):
    return f'<sdf version="{version}"><world name="scene">\n{"".join(parts)}</world></sdf>'


def parallelogram(closure=None):
    """Three bars that hang in the xz plane. `top` has a second parent."""
    closure = closure or joint("shut", "right", "top", inside="<pose>1 0 0 0 0 0</pose>" + axis())
    bars = link("left"), link("top", "0.3 0 -0.4 0 0 0"), link("right", "1 0 0 0 0 0")
    return sdf(*bars, joint("a", "world", "left"), joint("b", "left", "top"), joint("c", "world", "right"), closure)
