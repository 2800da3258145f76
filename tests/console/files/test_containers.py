import gzip
import json
import pickle
import sqlite3
import zipfile
from contextlib import closing, suppress
from random import Random

import numpy as np
import pytest
from mcap.writer import Writer
from mcap_ros2.writer import Writer as Ros2Writer
from numpy.testing import assert_allclose
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from console.core.errors import InputError
from console.files.motion_settings import MotionSettings
from console.trials.hand_motion import read_motion

T_S = np.arange(40) / 20
HAND_M = np.column_stack([np.sin(T_S), np.cos(T_S), T_S]) / 10
POINTS = [dict(zip("xyz", row, strict=True)) for row in HAND_M.tolist()]
LOGGED_NS = [1_700_000_000 * 10**9 + i * 50_000_000 for i in range(40)]


def read(path, **options):
    return read_motion(MotionSettings(file=path, **options))


def check(motion, scale=1):
    assert_allclose(np.column_stack([motion.t_s, motion.position_m]), np.c_[T_S, scale * HAND_M], atol=1e-6)


def messages(store, ros1, stamped):
    """For each sample, by topic: a type and a message."""

    def make(name, *values):
        package = {"Header": "std", "Time": "builtin_interfaces", "JointState": "sensor", "TFMessage": "tf2"}
        prefix = package.get(name, "geometry")
        return store.types[f"{prefix}{'_msgs' * (name != 'Time')}/msg/{name}"](*values)

    for t_ns, point in zip(LOGGED_NS, HAND_M, strict=True):
        header = make("Header", *[0] * ros1, make("Time", *divmod(t_ns * stamped, 10**9)), "base")
        turn, none = make("Quaternion", 0, 0, 0, 1), np.empty(0)
        topics = {
            "/hand": make("PoseStamped", header, make("Pose", make("Point", *point), turn)),
            "/force": make("Vector3", 1, 2, 3),
            "/joints": make("JointState", header, [*"abc"], 2 * point, none, none),
        }
        if not ros1:
            moves = (make("Transform", make("Vector3", *scale * point), turn) for scale in (3, 4))
            frames = [make("TransformStamped", header, *each) for each in zip(("pen", "arm"), moves, strict=True)]
            topics["/tf"] = make("TFMessage", frames)
        # A stamp is exact, where the log's own time is late by turns.
        yield t_ns + stamped * (t_ns // 10**7 % 7) * 10**6, topics


def bag(tmp_path, kind, stamped=True):
    ros1, path = kind == "bag", tmp_path / ("take.bag" if kind == "bag" else "take")
    store, connections = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE), {}
    plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin) as writer:
        for t_ns, topics in messages(store, ros1, stamped):
            for topic, message in topics.items():
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
                data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, message.__msgtype__)
                writer.write(connections[topic], t_ns, data)
    return path if ros1 else next(path.glob(f"*.{kind}"))


@pytest.mark.parametrize("stamped", [True, False])
@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_a_bags_one_topic_of_positions_is_found(tmp_path, kind, stamped):
    check(read(path := bag(tmp_path, kind, stamped)))
    check(read(path, variable="joints", columns="position.1, position.2, position.3"), 2)
    with pytest.raises(InputError, match=r"no topic '/foot'; it has .*/hand \(geometry_msgs/msg/PoseStamped\)"):
        read(path, variable="/foot")


def test_a_ros_2_folder_its_transforms_and_a_bag_with_no_definitions(tmp_path):
    path = bag(tmp_path, "db3")
    check(read(path.parent))
    check(read(path.parent / "metadata.yaml", variable="/tf/arm"), 4)
    with pytest.raises(InputError, match="it has /tf/pen, /tf/arm"):
        read(path, variable="/tf")
    with closing(sqlite3.connect(path)) as database:  # As in Humble.
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    check(read(path))


def ros2_mcap(path, topics):
    with path.open("wb") as file, Ros2Writer(file) as writer:
        schema = writer.register_msgdef("lab_msgs/msg/Tip", "uint8 UP=1\nfloat32 x\nfloat32 y\nfloat32 z")
        for t_ns, point in zip(LOGGED_NS, POINTS, strict=True):
            for topic in topics:
                writer.write_message(topic, schema, point, t_ns)
    return path


def test_a_custom_type_and_two_topics_that_could_be_meant(tmp_path):
    check(read(ros2_mcap(tmp_path / "one.mcap", ["/left"])))
    with pytest.raises(InputError, match=r"set master.variable .* /left .* /right"):
        read(path := ros2_mcap(tmp_path / "two.mcap", ["/left", "/right"]))
    check(read(tmp_path / "two.mcap", variable="/right"))
    path = tmp_path / "one.mcap"
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(InputError, match="cut short"):
        read(path)


def mcap(path, encoding, name, definition, payloads):
    with path.open("wb") as file:
        (writer := Writer(file)).start()
        channel = writer.register_channel("/hand", encoding, writer.register_schema(name, "any", definition))
        for t_ns, data in zip(LOGGED_NS, payloads, strict=True):
            writer.add_message(channel, t_ns, data, t_ns)
        writer.finish()
    return path


def test_mcap_in_other_encodings(tmp_path):
    path, point = tmp_path / "hand.mcap", b"float64 x\nfloat64 y\nfloat64 z"
    check(read(mcap(path, "ros1", "geometry_msgs/Point", point, [row.tobytes() for row in HAND_M])))
    check(read(mcap(path, "json", "Pose", b"{}", [json.dumps({"position": each}).encode() for each in POINTS])))
    with pytest.raises(InputError, match="its messages are in protobuf"):
        read(mcap(path, "protobuf", "foxglove.Pose", b"", [b""] * 40))


def test_a_message_definition_is_never_run(tmp_path):
    code = f"open('{(tmp_path / 'ran').as_posix()}','w')"
    types = f'const string N = "{code}"; struct B {{ double x[N]; }};'
    idl = f"{'=' * 80}\nIDL: a/msg/B\nmodule a {{ module msg {{ {types} }}; }};"
    with pytest.raises(InputError):
        read(mcap(tmp_path / "hand.mcap", "cdr", "a/msg/B", idl.encode(), [bytes(12)] * 40), variable="/hand")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["bag", "db3", "mcap"])
def test_any_damage_to_a_bag_is_read_or_refused(tmp_path, kind):
    whole, random = (path := bag(tmp_path, kind)).read_bytes(), Random(1)
    for _ in range(15):
        at = random.randrange(len(whole))
        path.write_bytes(whole[:at] + random.randbytes(8) + whole[at + 8 :] * random.randrange(2))
        with suppress(InputError):
            assert np.isfinite(read(path).position_m).all()


def lvm(x_columns, separator="\t", segments=1, decimal="."):
    def channels(tag, value):
        return [tag, *([value, ""] * 3 if x_columns == "Multi" else [value] * 3)]

    rows = [["LabVIEW Measurement", ""], ["Writer_Version", 2], ["Separator", "Tab" if separator == "\t" else "Comma"]]
    rows += [
        ["Decimal_Separator", "."],
        ["X_Columns", x_columns],
        ["Time", "10:00:00.5"],
        ["***End_of_Header***"],
        [""],
    ]
    for part in np.array_split(np.c_[T_S, 1000 * HAND_M], segments):
        rows += [["***Start_Special***"], ["Notes"], [7, 8, 9], ["***End_Special***"], ["Channels", 3]]
        rows += [channels(*tag) for tag in (("Samples", len(part)), ("Y_Unit_Label", "mm"), ("X_Dimension", "Time"))]
        rows += [channels("X0", "0.0E+0"), channels("Delta_X", "5.0E-2"), ["***End_of_Header***", ""]]
        rows += [[*("X_Value X X_Value Y X_Value Z" if x_columns == "Multi" else "X_Value X Y Z").split(), "Comment"]]
        for t_s, x, y, z in part.round(6).tolist():
            rows.append({"No": ["", x, y, z], "One": [t_s, x, y, z], "Multi": [t_s, x, t_s, y, t_s, z]}[x_columns])
        rows[-3].append("touched 2 pegs")
        rows.append(["", ""])
    return "".join(separator.join(map(str, row)).replace(".", decimal) + "\r\n" for row in rows)


@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
@pytest.mark.parametrize("options", [{}, {"separator": ","}, {"decimal": ","}, {"segments": 4}])
def test_labview_needs_no_options(tmp_path, x_columns, options):
    (tmp_path / "hand.lvm").write_bytes(lvm(x_columns, **options).encode())
    check(read(tmp_path / "hand.lvm"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("5.0E-2", "1.0", "steps by 1"),  # LabVIEW's own value for samples that have no timing.
        ("5.0E-2\r", "0.1\r", "set master.time_column or master.rate_hz"),
        ("mm", "Volts", "in Volts, which is not a length"),
    ],
)
def test_what_a_labview_file_does_not_say_is_asked_for(tmp_path, old, new, cause):
    (tmp_path / "hand.lvm").write_bytes(lvm("No").replace(old, new).encode())
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "hand.lvm", columns="2,3,4")


def test_any_damage_to_a_labview_file_is_read_or_refused(tmp_path):
    random, path = Random(1), tmp_path / "hand.lvm"
    for _ in range(200):
        lines = lvm(random.choice(["No", "One", "Multi"]), segments=2).splitlines()
        for i in random.sample(range(len(lines)), 4):
            lines[i] = random.choice(["", lines[i][: random.randrange(20)], random.choice(lines)])
        path.write_text("\n".join(lines))
        with suppress(InputError):
            assert (np.diff(read(path).t_s) > 0).all()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        (b"MATLAB 7.3 MAT-file" + bytes(600), "-v7"),
        (b"TDSm\x0e\0\0\0" + bytes(99), "TDMS"),
        (b"\x02\x50" + bytes(510), "C3D"),
        (b"SQLite format 3\0" + bytes(99), "SQLite"),
        (pickle.dumps(HAND_M), "pickle"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 123\n", "Git LFS"),
        (b"\n<!DOCTYPE html>\n1,2,3\n", "web page"),
        (json.dumps(POINTS, indent=1).encode(), "JSON"),
        (json.dumps(HAND_M.tolist()).encode(), "JSON"),
        (b"x: 0.1\ny: 0.2\nz: 0.3\n---\n" * 9, "YAML"),
        (b"\xde\xad\0\0\xbe\xef" * 9, "nor any binary format"),
    ],
)
def test_any_other_kind_of_file_is_named(tmp_path, data, cause):
    (tmp_path / "hand.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "hand.csv", rate_hz=20)


def test_a_gzipped_table_is_read_and_a_zip_is_named(tmp_path, monkeypatch):
    np.savetxt(path := tmp_path / "hand.csv.gz", np.c_[T_S, HAND_M], header="t x y z")
    check(read(path))
    with zipfile.ZipFile(tmp_path / "hand.zip", "w") as archive:
        archive.writestr("hand.csv", gzip.decompress(path.read_bytes()))
    with pytest.raises(InputError, match="ZIP archive"):
        read(tmp_path / "hand.zip")
    monkeypatch.setattr("console.files.file_types.LARGEST_BYTES", 2000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(path)
