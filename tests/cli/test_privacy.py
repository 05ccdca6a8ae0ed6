"""What is printed or written holds only what belongs to the robot: its folder, its packages and what the user named."""

import base64
import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import robosim

WORDS = "made-up-private-words"
ROBOT = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
TRIANGLE = "v 0 0 0\nv 0.4321 0 0\nv 0 1 0\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 0 1\n{}f 1/1 2/2 3/3\nf 1/1 2/2 4/3\n"
PNG = b"\x89PNG"


def put(name, text):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def put_picture(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.arange(64, dtype=np.uint8).reshape(8, 8)).save(name, "png")


def drawn(mesh, texture=None):
    material = f'<material name="m"><texture filename="{texture}"/></material>' if texture else ""
    return ROBOT.format(
        f'<link name="a"><visual><geometry><mesh filename="{mesh}"/></geometry>{material}</visual></link>'
    )


def outputs_of(run, file, *options):
    """Return the bytes of the robot in each format and as a replay, and what the commands printed."""
    Path("out").mkdir(exist_ok=True)
    commands = [("convert", file, f"out/r{suffix}") for suffix in (".urdf", ".sdf", ".xml")]
    commands.append(("step", file, "--steps", 1, "--out", "out/r.html", "--out", "out/r.npz", "--save-state", "out/s"))
    results = [run(*command, *options) for command in commands]
    assert [status for status, _ in results] == [0] * len(commands), results
    replay = gzip.decompress(base64.b64decode(re.search(r"H4sI[\w+/=]+", Path("out/r.html").read_text())[0]))
    converted = b"".join(
        path.read_bytes() for path in Path("out").rglob("*") if path.is_file() and path.suffix != ".html"
    )
    return converted, replay, "".join(text for _, text in results)


@pytest.mark.parametrize(
    "content", [WORDS, f"{WORDS} <a> 1 < 2", f"<{WORDS}>\n<{WORDS}", f"<{WORDS}/>", f"{WORDS}: [1"]
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.xml", '<mujoco><include file="{}"/></mujoco>'),
        ("r.sdf", '<sdf version="1.9"><world name="w"><include><uri>{}</uri></include></world></sdf>'),
        ("r.usda", "#usda 1.0\n(subLayers = [@{}@])"),
    ],
    ids=["MJCF", "SDFormat", "USD"],
)
def test_an_include_shows_nothing_of_another_file(run, name, text, content):
    put("private/notes.txt", content)
    put("download/.hidden/notes.txt", content)
    Path("download/link.txt").symlink_to("../private/notes.txt")

    for path in ("../private/notes.txt", ".hidden/notes.txt", "link.txt"):
        status, report = run("validate", put(f"download/{name}", text.format(path)))
        assert status == 2 and WORDS not in report


@pytest.mark.parametrize(
    "inside",
    [
        '<xacro:include filename="../private/notes.yaml"/>',
        '<xacro:include filename="../private/made*"/>',
        "<link name=\"${xacro.fatal(xacro.load_yaml('../private/notes.yaml'))}\"/>",
        "<link name=\"${xacro.fatal(xacro.load_yaml('$(find private)/notes.yaml'))}\"/>",
        '<xacro:arg name="a" default="x"/><xacro:include filename="../private/$(arg a)"/>',
        "<link name=\"${xacro.fatal('$(env MADE_UP)'[::-1][::-1])}\"/>",
        "<link name=\"${xacro.fatal('{0.__globals__[os].environ}'.format(xacro.load_yaml).split('MADE_UP')[-1])}\"/>",
        "<link name=\"${xacro.fatal(python.vars(python.type(xacro.fatal))['__globals__'])}\"/>",
    ],
    ids=["include", "pattern", "YAML", "package", "choices", "variable", "format", "vars"],
)
def test_xacro_shows_nothing_from_outside(run, monkeypatch, inside):
    monkeypatch.setenv("MADE_UP", WORDS)
    put("private/notes.yaml", f"word: {WORDS}")
    put(f"private/{WORDS}", "")

    status, report = run("validate", put("download/r.xacro", ROBOT.format(inside)))

    assert status in (1, 2) and WORDS not in report and "of 'function' objects" not in report


def test_a_link_that_a_search_finds_is_not_quoted(run):
    put("private/notes.txt", f"{WORDS} <a")
    put("download/r.urdf", ROBOT.format('<link name="a"/>'))
    Path("download/other.urdf").symlink_to("../private/notes.txt")

    status, report = run("validate", "download")

    assert status == 1 and WORDS not in report


def test_yaml_is_read_where_the_user_says_so_but_not_where_a_found_configuration_does(run, tmp_path):
    put("mine/arm.yaml", "name: base")
    inside = '<xacro:arg name="f" default="../mine/arm.yaml"/><link name="${xacro.load_yaml(xacro.arg(\'f\')).name}"/>'
    put("download/r.xacro", ROBOT.format(inside))
    put("download/robosim.toml", '[packages]\nmine = "../mine"')

    assert "--package" in run("validate", "download")[1]
    for words in (["download", "--package", "any=mine"], ["download", "--arg", f"f:={tmp_path}/mine/arm.yaml"], ["."]):
        assert run("validate", *words)[0] == 0


def test_settings_in_the_environment_still_shape_the_robot(tmp_path, monkeypatch):
    settings = {"ARM_TOOL": "true", "ARM_XYZ": "0 0 0.25", "ARM_PREFIX": "left_", "ARM_MODEL": "long-reach"}
    for name, value in (settings | {"ARM_EXTRAS": str(tmp_path / "mine/extras.xacro")}).items():
        monkeypatch.setenv(name, value)
    tool = """<xacro:if value="${'$(optenv ARM_MODEL short)' == 'long-reach'}"><link name="$(optenv ARM_PREFIX)tool"/>
      <joint name="j" type="fixed"><parent link="base"/><child link="$(optenv ARM_PREFIX)tool"/>
      <origin xyz="$(env ARM_XYZ)"/></joint></xacro:if>"""
    put(tmp_path / "mine/extras.xacro", ROBOT.format(tool))
    main = """<link name="base"/>
      <xacro:if value="$(optenv ARM_TOOL 0)"><xacro:include filename="$(env ARM_EXTRAS)"/></xacro:if>"""
    path = put(tmp_path / "arm/r.xacro", ROBOT.format(main))

    robot = robosim.load(path)

    assert (robot.shape.link_names, robot.warnings) == (("base", "left_tool"), ())
    assert robot.joint("j").parent_link_from_joint[2, 3] == 0.25
    assert [finding.message.split()[3] for finding in robosim.validate(path)] == ["ARM_PREFIX"]


@pytest.mark.parametrize(("name", "value"), [("MADE_UP", WORDS), ("DB_PASSWORD", "word"), ("ACCOUNT", "123456789012")])
def test_another_variable_counts_as_not_set_until_the_user_names_it(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    text = ROBOT.format(f'<link name="$(optenv {name} base)"/>')

    robot = robosim.loads(text)

    assert robot.links[0].name == "base" and f"--arg {name}:=" in robot.warnings[0].hint
    assert robosim.loads(text, xacro_args={name: value}).links[0].name == value


def test_a_folder_in_a_variable_is_used_and_not_shown(run, tmp_path, monkeypatch):
    put(f"{WORDS}/a.obj", TRIANGLE.format(""))
    monkeypatch.setenv("PARTS", str(tmp_path / WORDS))

    assert (
        robosim.load(put("download/r.xacro", drawn("file://$(env PARTS)/a.obj"))).links[0].visual_mesh.bounds[1, 1] == 1
    )
    status, report = run("validate", put("download/r.xacro", drawn("$(env PARTS)/gone.obj")), "--format", "sarif")
    assert status == 1 and "env://PARTS/gone.obj" in report and WORDS not in report


@pytest.mark.parametrize(
    "way", ["../private/photo.png", "link.png", ".git/photo.png", "photo.png", "package://private/photo.png"]
)
@pytest.mark.parametrize("is_in_material_file", [False, True])
def test_a_picture_from_outside_goes_nowhere(run, way, is_in_material_file):
    for place in ("private", "download/.git", "."):
        put_picture(f"{place}/photo.png")
    Path("download/link.png").symlink_to("../private/photo.png")
    put("download/a.mtl", f"newmtl m\nmap_Kd {way}")
    put("download/a.obj", TRIANGLE.format("mtllib a.mtl\nusemtl m\n" * is_in_material_file))

    converted, replay, _ = outputs_of(run, put("download/r.urdf", drawn("a.obj", not is_in_material_file and way)))

    assert PNG not in converted + replay


@pytest.mark.parametrize(
    ("file", "picture", "manifest"),
    [
        ("arm/r.urdf", "arm/skins/a.png", None),
        ("arm/urdf/r.urdf", "arm/skins/a.png", None),
        ("arm/scenes/r.urdf", "arm/textures/a.png", None),
        ("arm/r.urdf", "paints/skins/a.png", "paints/package.xml"),
    ],
)
def test_the_robots_own_picture_goes_along(run, tmp_path, file, picture, manifest):
    put_picture(picture)
    put(manifest or "unused", "<package><name>paints</name></package>")
    put(Path(file).with_name("a.obj"), TRIANGLE.format(""))

    converted, replay, _ = outputs_of(run, put(file, drawn("a.obj", tmp_path / picture)))

    assert Path(picture).read_bytes() in converted and PNG in replay


def test_only_a_picture_is_copied_as_a_texture(run):
    put("download/notes.png", WORDS)
    put("download/a.obj", TRIANGLE.format(""))

    assert WORDS.encode() not in outputs_of(run, put("download/r.urdf", drawn("a.obj", "notes.png")))[0]


@pytest.mark.filterwarnings("ignore")
def test_a_mesh_from_outside_is_used_but_passed_on_only_once_its_folder_is_named(run):
    put("private/part.obj", TRIANGLE.format(""))
    file, corner = put("download/r.urdf", drawn("../private/part.obj")), np.float32(0.4321).tobytes()
    assert robosim.load(file).links[0].visual_mesh.bounds[1, 0] == 0.4321

    converted, replay, printed = outputs_of(run, file)
    assert b"0.4321" not in converted and corner not in replay and printed.count("--package") == 4

    converted, replay, _ = outputs_of(run, file, "--package", "parts=private")
    assert b"0.4321" in converted and corner in replay


@pytest.mark.parametrize("start", ["file://$(find bot)", "$(dirname)"])
@pytest.mark.parametrize("has_manifest", [True, False])
def test_no_output_holds_a_local_folder(run, tmp_path, start, has_manifest):
    put("bot/package.xml" if has_manifest else "unused", "<package><name>bot</name></package>")
    file = put("bot/r.xacro", drawn(f"{start}/meshes/gone.stl", f"{start}/gone.png"))

    converted, replay, _ = outputs_of(run, file)
    report = run("validate", file, "--format", "sarif")[1]
    run("validate", file, "--write-baseline", "known.json")

    assert b"gone.stl" in converted and b"gone.stl" in replay and "gone.stl" in report
    assert tmp_path.name.encode() not in converted + replay + report.encode() + Path("known.json").read_bytes()
