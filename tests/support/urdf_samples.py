"""Small URDFs for the readers' tests."""

INERTIAL = (
    '<inertial><origin xyz="0.1 0 0.02" rpy="0.1 0.2 0.3"/><mass value="1.5"/>'
    '<inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0.001" ixz="0" iyz="-0.002"/></inertial>'
)
LIMIT = '<limit lower="-1" upper="2" effort="10" velocity="3"/>'


def link(name, inside=INERTIAL):
    return f'<link name="{name}">{inside}</link>\n'


def joint(name, parent, child, kind="revolute", inside=None):
    if inside is None:
        inside = LIMIT if kind in ("revolute", "prismatic") else ""
    return f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{inside}</joint>\n'


def robot(*parts, attributes=""):
    """The first part is on line 2, and each link or joint takes one line."""
    return f'<robot name="sample" {attributes}>\n{"".join(parts)}</robot>\n'


def pendulum(inside=LIMIT, kind="revolute", bob=INERTIAL, extra="", attributes=""):
    """`bob` is on line 3, the joint `pivot` on line 4, and `extra` on line 5."""
    parts = link("stand"), link("bob", bob), joint("pivot", "stand", "bob", kind, inside), extra
    return robot(*parts, attributes=attributes)


def shape(form, tag="collision", beside=""):
    return f"<{tag}><geometry>{form}</geometry>{beside}</{tag}>"


def parallelogram(closure):
    """Three bars in the xz plane. The loop closes at (1, 0, 0) of `top` and (0, 0, 0.5) of `right`."""
    about_y = '<axis xyz="0 1 0"/>'
    return robot(
        *map(link, ("ground", "left", "top", "right")),
        joint("a", "ground", "left", "continuous", about_y),
        joint("b", "left", "top", "continuous", f'<origin xyz="0 0 0.5"/>{about_y}'),
        joint("c", "ground", "right", "continuous", f'<origin xyz="1 0 0"/>{about_y}'),
        closure,
        attributes='xmlns:drake="http://drake.mit.edu"',
    )


LOOPS = {
    "URDF+": """<loop name="shut" type="revolute"><axis xyz="0 1 0"/>
        <predecessor link="top"><origin xyz="1 0 0"/></predecessor>
        <successor link="right"><origin xyz="0 0 0.5"/></successor></loop>""",
    "old Drake": """<loop_joint name="shut" type="continuous"><axis xyz="0 1 0"/>
        <link1 link="top" xyz="1 0 0"/><link2 link="right" xyz="0 0 0.5"/></loop_joint>""",
    "Isaac": """<loop_joint name="shut" type="spherical">
        <link1 link="top" xyz="1 0 0" rpy="0 0 0"/><link2 link="right" xyz="0 0 0.5" rpy="0 0 0"/></loop_joint>""",
    "Drake": """<drake:ball_constraint>
        <drake:ball_constraint_body_A name="top"/><drake:ball_constraint_p_AP value="1 0 0"/>
        <drake:ball_constraint_body_B name="right"/><drake:ball_constraint_p_BQ value="0 0 0.5"/>
        </drake:ball_constraint>""",
    "Drake bushing": """<frame name="A" link="top" xyz="1 0 0"/><frame name="C" link="right" xyz="0 0 0.5"/>
        <drake:linear_bushing_rpy><drake:bushing_frameA name="A"/><drake:bushing_frameC name="C"/>
        <drake:bushing_force_stiffness value="1e4 1e4 1e4"/><drake:bushing_torque_stiffness value="1e3 0 1e3"/>
        </drake:linear_bushing_rpy>""",
    "Gazebo": """<gazebo><joint name="shut" type="revolute"><parent>top</parent><child>right</child>
        <pose>0 0 0.5 1.5707963267948966 0 0</pose><axis><xyz>0 0 -1</xyz></axis></joint></gazebo>""",
}

EVERYTHING = parallelogram(
    "".join(closure.replace('"shut"', f'"shut{number}"') for number, closure in enumerate(LOOPS.values()))
    + '<material name="red"><color rgba="1 0 0 1"/></material>'
    + link(
        "puck",
        shape('<box size="1 2 3"/>', "visual", '<material name="red"/>')
        + shape('<capsule radius="1" length="2"/>', beside='<origin quat_xyzw="0 1 0 1"/>')
        + shape('<mesh filename="package://parts/puck.stl" scale="1 1 2"/>', "visual")
        + '<contact><lateral_friction value="0.3"/></contact>',
    )
    + link("finger")
    + link("drone")
    + joint("glide", "top", "puck", "planar", '<axis xyz="0 1 0"/><dynamics damping="0.1"/>')
    + joint("curl", "puck", "finger", "prismatic", LIMIT + '<mimic joint="a" multiplier="2"/>')
    + joint("fly", "right", "drone", "floating")
    + '<coupling name="belt"><predecessor link="right"/><successor link="top"/><ratio value="2"/></coupling>'
    + '<gazebo reference="finger"><mu1>0.4</mu1></gazebo>'
)
