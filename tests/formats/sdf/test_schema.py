"""Each element of SDFormat, and each of Gazebo's tags in a URDF, is in one class, and that class is true of it."""

import math
import re

import numpy as np
import pytest
from lxml import etree

import robosim
from robosim.description.sdf_schema import ELEMENTS, GAZEBO
from robosim_cli.robot_record import record_of
from support import urdf_samples as urdf
from support.sdf_samples import INERTIAL, axis, joint, link, model, sdf, shape, world

# The names in version 1.12 of the specification, down to the elements that are of one class as a whole.
SPECIFICATION = """
sdf: @version world model actor light
world: @name audio wind include gravity magnetic_field atmosphere gui physics scene light frame joint model actor
  plugin road spherical_coordinates state population
wind: linear_velocity
world/physics: @name @default @type max_step_size real_time_factor real_time_update_rate max_contacts dart simbody
  bullet ode
model: @name @canonical_link @placement_frame static self_collide allow_auto_disable frame pose link joint plugin
  gripper include model model_state enable_wind
include: @merge uri name static model_state pose plugin placement_frame
frame: @name @attached_to pose
pose: @relative_to @rotation_format @degrees
link: @name gravity enable_wind self_collide kinematic must_be_base_link velocity_decay pose inertial collision visual
  sensor projector audio_sink audio_source battery light particle_emitter
velocity_decay: linear angular
inertial: @auto mass density auto_inertia_params pose inertia fluid_added_mass
inertia: ixx ixy ixz iyy iyz izz
visual: @name cast_shadows laser_retro transparency visibility_flags meta pose material geometry plugin
collision: @name laser_retro max_contacts density auto_inertia_params pose geometry surface
geometry: empty box capsule cone cylinder ellipsoid heightmap image mesh plane polyline sphere
box: size
capsule: radius length
cone: radius length
cylinder: radius length
ellipsoid: radii
heightmap: uri size pos texture blend use_terrain_paging sampling
mesh: @optimization convex_decomposition uri submesh scale
convex_decomposition: max_convex_hulls voxel_resolution
submesh: name center
plane: normal size
polyline: point height
sphere: radius
surface: bounce friction contact soft_contact
surface/bounce: restitution_coefficient threshold
surface/friction: torsional ode bullet
torsional: coefficient use_patch_radius patch_radius surface_radius ode
torsional/ode: slip
friction/ode: mu mu2 fdir1 slip1 slip2
friction/bullet: friction friction2 fdir1 rolling_friction
surface/contact: collide_without_contact collide_without_contact_bitmask collide_bitmask category_bitmask
  poissons_ratio elastic_modulus ode bullet
contact/ode: soft_cfm soft_erp kp kd max_vel min_depth
joint: @name @type parent child gearbox_ratio gearbox_reference_body thread_pitch screw_thread_pitch axis axis2 physics
  pose sensor
axis: xyz dynamics limit mimic
axis2: xyz dynamics limit mimic
xyz: @expressed_in
dynamics: damping friction spring_reference spring_stiffness
axis/limit: lower upper effort velocity stiffness dissipation
axis2/limit: lower upper effort velocity stiffness dissipation
mimic: @joint @axis multiplier offset reference
joint/physics: simbody ode provide_feedback
physics/simbody: must_be_loop_joint
physics/ode: cfm_damping implicit_spring_damper fudge_factor cfm erp bounce max_force velocity limit suspension
suspension: cfm erp
"""
SURFACE = (
    "<surface><friction><ode/><bullet/><torsional><ode/></torsional></friction><contact><ode/></contact></surface>"
)
SHAPES = (
    shape("<mesh><uri>a.stl</uri><convex_decomposition/></mesh>", SURFACE)
    + shape("<heightmap><uri>a.png</uri></heightmap>", tag="visual")
    + "<velocity_decay/>"
)
AXES = axis(inside="<limit/>") + axis("1 0 0", "<limit/>", "axis2") + "<physics><ode><suspension/></ode></physics>"
SAMPLE = world(
    "<wind/><physics/><include><uri>model://ground_plane</uri></include>",
    model(link("x", inside=INERTIAL + SHAPES), joint("j", "world", "x", "universal", AXES)),
)


def read(text):
    """Return what moves, and the warnings."""
    robot = robosim.loads(text)
    record = record_of(robot) | {"warnings": None}
    return repr(record), [warning.code for warning in robot.warnings]


def with_set(key, name):
    root = etree.fromstring(SAMPLE)
    element = root if key == "sdf" else root.find(f".//{key}")
    if name[0] == "@":
        element.set(name[1:], "3")
    else:
        etree.SubElement(element, name).text = "3"
    return etree.tostring(root)


def test_every_element_and_attribute_is_in_exactly_one_class():
    entries = [entry.split(":") for entry in re.split(r"\n(?! )", SPECIFICATION.strip())]
    counts = {(key, name): sum(name in c for c in ELEMENTS[key]) for key, names in entries for name in names.split()}

    assert len(counts) > 240 and [place for place, count in counts.items() if count != 1] == []


@pytest.mark.parametrize("key", [key for key, classes in ELEMENTS.items() if classes.inert or classes.warned])
def test_what_is_inert_or_warned_of_changes_nothing_and_only_the_latter_warns(key):
    plain, warnings = read(SAMPLE)

    for name in ELEMENTS[key].inert:
        assert read(with_set(key, name)) == (plain, warnings), name
    for name in ELEMENTS[key].warned:
        assert read(with_set(key, name)) == (plain, [*warnings, "SIM001"]), name


def test_so_it_is_with_gazebos_tags_in_a_urdf():
    def with_tag(tag, value):
        return read(urdf.pendulum(extra=f'<gazebo reference="bob"><{tag}>{value}</{tag}></gazebo>'))

    plain = read(urdf.pendulum())[0]

    assert [tag for tag in GAZEBO.inert if with_tag(tag, 3) != (plain, [])] == []
    assert [tag for tag in GAZEBO.warned if with_tag(tag, 3) != (plain, ["SIM001"])] == []
    assert with_tag("turnGravityOff", "false") == with_tag("gravity", "True") == (plain, [])


def test_gazebos_spring_on_a_urdf_joint():
    spring = "<springStiffness>40</springStiffness><springReference>-0.2</springReference>"
    pivot = robosim.loads(urdf.pendulum(extra=f'<gazebo reference="pivot">{spring}</gazebo>')).joint("pivot")

    assert (pivot.stiffness, pivot.spring_rest) == (40, -0.2)


def puck(form, direction):
    box, frictions = "0.2 0.2 0.02", f"<mu>0.2</mu><mu2>0.6</mu2><fdir1>{direction}</fdir1>"
    if form == "urdf":
        body = urdf.link("x", urdf.shape(f'<box size="{box}"/>'))
        text = urdf.robot(body, f'<gazebo reference="x">{frictions}</gazebo>')
        return robosim.loads(text, base="floating", fill_inertia=True)
    solid = shape(f"<box><size>{box}</size></box>", f"<surface><friction><ode>{frictions}</ode></friction></surface>")
    return robosim.loads(sdf(link("x", inside=f'<inertial auto="true"/>{solid}')))


@pytest.mark.parametrize("form", ["urdf", "sdf"])
@pytest.mark.parametrize(("direction", "expected"), [("1 0 0", (0.6, 0.2)), ("0 0 0", (0.2, 0.6))])
@pytest.mark.parametrize("saved_as", [None, "urdf", "sdf"])
def test_mu_acts_along_fdir1_which_turns_with_the_shape_and_mu2_across(tmp_path, form, direction, expected, saved_as):
    robot = puck(form, direction)
    if saved_as:
        robosim.save(robot, tmp_path / f"puck.{saved_as}")
        robot = robosim.load(tmp_path / f"puck.{saved_as}")
    sim, found = robosim.Simulation(robot, ground=True), []
    for way in (0, 1):
        sim.reset()
        sim.q, sim.v[way] = (0, 0, 0.01, math.sqrt(0.5), 0, 0, math.sqrt(0.5)), 2.0
        sim.step(100)
        found.append((2.0 - sim.v[way]) / (9.81 * sim.time))

    assert found == pytest.approx(expected, abs=0.01)


def test_a_ball_joint_keeps_to_its_limit():
    limit = axis(inside="<limit><lower>-0.3</lower><upper>0.3</upper></limit>")
    run = robosim.Simulation(robosim.loads(sdf(link("x"), joint("j", "world", "x", "ball", limit)))).run(0.5)

    assert 2 * np.arccos(np.abs(run.q[:, 0]).min()) == pytest.approx(0.3, abs=5e-3)


def test_a_cone_and_a_polyline_weigh_what_their_volumes_do():
    corners = "".join(f"<point>{x} {y}</point>" for x, y in [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)])
    forms = "<cone><radius>0.5</radius><length>2</length></cone>", f"<polyline>{corners}<height>2</height></polyline>"
    links = (link(f"x{k}", inside=f'<inertial auto="true"/>{shape(form)}') for k, form in enumerate(forms))

    assert [k.mass for k in robosim.loads(sdf(*links)).links] == pytest.approx([1000 * math.pi / 6, 6000])
