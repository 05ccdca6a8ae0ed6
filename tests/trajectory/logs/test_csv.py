"""Trajectory CSV, as programs write it and as spreadsheets save it."""

import csv
import io
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import robosim
from robosim.trajectory.logs.from_csv import read_csv
from support.faults import FIXTURES

CRANE = robosim.load(FIXTURES / "crane.urdf")
PLAIN = "time,luff,left\n0,-1.234,0\n0.5,0.25,0.01\n1.5,1,0.02\n"
DEG = 180 / math.pi
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


def read(folder, text, encoding="utf-8", robot=CRANE):
    path = folder / "plan.csv"
    path.write_bytes(text.encode(encoding))
    return read_csv(str(path), robot)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        GERMAN,
        "sep=;\r\n" + GERMAN.replace("\n", ";;\r\n"),
        "Pick, then place (luff first);;\n;;\n" + GERMAN.replace("\n0,5", "\n;;\n0,5") + ";;\nMax;1;0,02\n",
        'time,luff,left\n0,"-1,234",0\n"0,5","0,25","0,01"\n"1,5",1,"0,02"\n',
        "".join(f'"{line}"\n' for line in PLAIN.splitlines()),
        PLAIN.replace(",", "\t").replace("-", "−").replace("\n", "\r"),
        "# " + PLAIN.replace(",", "   "),
        ",Left ,note,LUFF,Time\n1,0,start,(1.234),0\n2,1E-2,,+.25,0.5\n3,0.02,end,1.,1.5\n",
        f't [ms],luff (deg),left_mm\n0,{-1.234 * DEG},0\n500,{DEG / 4},10\n"1,500",{DEG},20\n',
        "time;luff;left\nms;rad;mm\n0;-1,234;0\n500;0,25;10\n1.500;1;20\n",
        "time,luff.position,'left\n-,-,-\n0:00:00,-1.234 rad,0\n0:00:00.5,0.25 rad,10 mm\n00:01.5,1 rad,0.02\n",
        "timestamp,luff,left\n2026-03-01T10:00:00Z,-1.234,0\n2026-03-01T10:00:00.5Z,0.25,0.01\n2026-03-01T10:00:01.5Z,1,0.02\n",
        "time,luff,left\n1.5,1,0.02\n0.5,0.25,0.01\ntime,luff,left\n# a pause\n0,-1.234,0\n",
    ],
)
def test_every_way_of_saving_gives_the_same_motion(tmp_path, text):
    recording = read(tmp_path, text)

    assert recording.time == pytest.approx([0, 0.5, 1.5])
    assert recording.series["position"]["luff"] == pytest.approx([-1.234, 0.25, 1])
    assert recording.series["position"]["left"] == pytest.approx([0, 0.01, 0.02])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8", "utf-16", "cp1252"])
def test_headings_keep_their_accents_in_any_encoding(tmp_path, encoding):
    robot = robosim.loads((FIXTURES / "crane.urdf").read_text().replace('"luff"', '"épaule"'))

    recording = read(tmp_path, "time,épaule [°]\n0,180\n", encoding, robot)

    assert recording.series["position"]["épaule"] == pytest.approx([math.pi])


def test_rows_are_counted_as_a_spreadsheet_shows_them(tmp_path):
    assert read(tmp_path, "A title\n\n" + PLAIN.replace("\n1.5", "\n,,\n1.5")).rows == [4, 5, 7]


def test_what_is_skipped_is_said(tmp_path):
    recording = read(tmp_path, "time,luff,voltage,left\n0,1,24,\n,2,24,\n")

    said = " ".join(message for message, _ in recording.remarks)
    assert all(part in said for part in ("'voltage'", "'left'", "rows from 3"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,luff\n0,0\n0,5,0,25\n", ":3: this row has 4 cells under 2 headings; with decimal commas"),
        ("time;luff\n0;1,234\n1;1,250\n", ":2: '1,234' in column 'luff' may mean 1.234 or 1234"),
        ("time;luff\n0;0,5\n1;1.250\n", ":3: '1.250' in column 'luff' may mean"),
        (PLAIN.replace("0.25", ""), ":3: the cell in column 'luff' is empty"),
        (PLAIN.replace("0.25", "nan"), ":3: 'nan' in column 'luff' is not a number"),
        (PLAIN.replace("0.25", "25%"), ":3: '25%' in column 'luff' is not a number"),
        (PLAIN.replace("0.5,", "#REF!,"), ":3: '#REF!' in column 'time' is not a number"),
        (PLAIN.replace("1.5", "0.5"), ":4: the time 0.5 is not after 0.5 in row 3; show more decimals"),
        (PLAIN.replace("luff", "luf"), ":1: the robot has no joint 'luf'; did you mean 'luff'?"),
        (PLAIN.replace("left", "Luff"), ":1: the columns 'luff' and 'Luff' say the same"),
        (PLAIN.replace("luff", "luff [mm]"), "is in 'mm', but takes rad"),
        (PLAIN.replace("time", "step"), ":1: no column is headed 'time'"),
        (PLAIN.split("\n", 1)[1], "no row has the headings"),
        ("time,luff\n1.7e18,0\n", "too large for seconds"),
        ("time,luff\n", "no rows below"),
        ("PK\x03\x04\0\0", "save the sheet as CSV"),
    ],
)
def test_a_file_with_no_single_reading_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(ValueError, match=r"plan\.csv") as refusal:
        read(tmp_path, text)

    assert cause in str(refusal.value)


@given(
    angles=st.lists(st.floats(-7, 7), min_size=1, max_size=6),
    form=st.sampled_from([".3f", ".6f", ".3E", ".17g"]),
    mark=st.sampled_from(".,"),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.permutations(range(3)),
)
def test_what_a_spreadsheet_shows_is_what_is_read(tmp_path, angles, form, mark, delimiter, quoting, order):
    shown = [[format(value, form) for value in (0.25 * (i + 1), angle, 0)] for i, angle in enumerate(angles)]
    table = [["time", "luff", "slew"], *([cell.replace(".", mark) for cell in row] for row in shown)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([row[i] for i in order] for row in table)

    recording = read(tmp_path, stream.getvalue())

    assert np.array_equal(recording.series["position"]["luff"], [float(row[1]) for row in shown])


@given(st.text('0159.,;-e: "\n\t#(', max_size=30))
def test_any_cells_give_a_motion_or_a_message(tmp_path, body):
    try:
        recording = read(tmp_path, "time,luff\n" + body)
    except robosim.RobosimError as error:
        assert "plan.csv" in str(error)
    else:
        assert np.isfinite(recording.series["position"]["luff"]).all()


def test_commands_currents_and_a_free_joint_are_read(tmp_path):
    robot = robosim.load(FIXTURES / "crane.urdf", base="floating")
    pose = ",".join(f"root_joint.{part}" for part in ("x [mm]", "y", "z", "qw", "qx", "qy", "qz", "vx"))
    text = f"time,Luff target (deg),luff.current [mA],{pose}\n0,180,500,10,2,3,1,0,0,0,9\n"

    recording = read(tmp_path, text, robot=robot)

    assert recording.series["command"]["luff"] == pytest.approx([math.pi])
    assert recording.series["current"]["luff"] == pytest.approx([0.5])
    assert recording.series["position"]["root_joint"].tolist() == [[0.01, 2, 3, 1, 0, 0, 0]]
    assert not recording.series["velocity"] and "lacks 'root_joint.vy'" in str(recording.remarks)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_long_file_is_read_from_the_disk_alike(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("robosim.formats.text_files._LONG", 41)
    monkeypatch.setattr("robosim.trajectory.logs.from_csv._ROWS_AT_ONCE", 4)

    recording = read(tmp_path, "time;luff [°]\r\n" + "".join(f"{k},5;180\r\n" for k in range(10)), encoding)

    assert recording.series["position"]["luff"] == pytest.approx([math.pi] * 10)
    assert (recording.time[-1], recording.rows[-1]) == (9.5, 11)
