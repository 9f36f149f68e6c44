import json
import os
import shutil
import sqlite3
import tracemalloc
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest
import zstandard
from foxglove_schemas_protobuf.CameraCalibration_pb2 import CameraCalibration
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from foxglove_schemas_protobuf.FrameTransform_pb2 import FrameTransform
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from mcap_protobuf.schema import register_schema
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import get_types_from_msg

from piculet_ros.errors import InputError
from piculet_ros.scene.frame import EgoMotion
from piculet_ros.sources import read_frames
from piculet_ros.sources.bags import chunks, files, records, types
from piculet_ros.sources.bags.files import BagFile, bag_files
from piculet_ros.sources.bags.reader import Entry, open_bag
from piculet_ros.sources.bags.records import ZSTD_MAGIC
from piculet_ros.sources.bags.types import TYPES, make
from piculet_ros.sources.bags.writer import write_bag

CAMERA = "/front/image_raw"


def record(writer, entries, convert=lambda data, msgtype: data):
    connections = {}
    with writer:
        for topic, time_ns, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            data = convert(TYPES.serialize_cdr(message, kind), kind)
            writer.write(connections[topic], time_ns, data)
    return writer.path


def ros2(path, entries, storage, mode="NONE"):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    return record(writer, entries)


def ros1(path, entries, compression=None):
    writer = rosbag1.Writer(path.with_suffix(".bag"))
    writer.chunk_threshold = 100_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    return record(writer, entries, TYPES.cdr_to_ros1)


def bare_mcap(path, entries, **options):
    with path.with_suffix(".mcap").open("wb") as file:
        writer, channels = McapWriter(file, **options), {}
        writer.start()
        for topic, time_ns, message in entries:
            kind = message.__msgtype__
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(TYPES.serialize_cdr(message, kind))
            writer.add_message(channels[topic], time_ns, data, time_ns)
        writer.finish()
    return path.with_suffix(".mcap")


KINDS = {
    "mcap": lambda *both: ros2(*both, "MCAP"),
    "mcap, zstd chunks": lambda *both: ros2(*both, "MCAP", "STORAGE"),
    "mcap, zstd file": lambda *both: ros2(*both, "MCAP", "FILE"),
    "mcap, lz4 chunks": lambda *both: bare_mcap(*both, compression=CompressionType.LZ4),
    "mcap, no chunks": lambda *both: bare_mcap(*both, use_chunking=False),
    "sqlite3": lambda *both: ros2(*both, "SQLITE3"),
    "sqlite3, zstd file": lambda *both: ros2(*both, "SQLITE3", "FILE"),
    "sqlite3, zstd messages": lambda *both: ros2(*both, "SQLITE3", "MESSAGE"),
    "ros1": ros1,
    "ros1, lz4": lambda *both: ros1(*both, "LZ4"),
    "ros1, bz2": lambda *both: ros1(*both, "BZ2"),
}


def check(frames, street):
    for index, frame in enumerate(frames):
        np.testing.assert_array_equal(frame.rgb, street ^ index)
        assert (frame.camera, frame.source, frame.frame_id) == ("front", CAMERA, "front_optical")
        assert frame.stamp_ns == 100_000_000_000 + index * 100_000_000
        assert frame.intrinsics.fx == 80
        assert frame.mount.translation_m == (2, 0, 1.5)
        assert frame.ego == EgoMotion((index, 0, 0), 0.5)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_frames(tmp_path, drive, street, kind, caplog):
    folder = tmp_path / "поездка #1"
    folder.mkdir()
    bag = KINDS[kind](tmp_path / "drive", drive)
    frames = list(read_frames(shutil.move(bag, folder)))
    assert len(frames) == 30 and not caplog.text
    check(frames, street)


@pytest.mark.parametrize("zeros", [0, 4096])
@pytest.mark.parametrize("kind", KINDS)
def test_a_power_loss(tmp_path, drive, street, kind, zeros, caplog):
    bag = KINDS[kind](tmp_path / "drive", drive)
    if bag.is_dir():
        (bag / "metadata.yaml").unlink()
    (file,) = bag_files(bag)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10] + bytes(zeros))
    frames = list(read_frames(bag))
    assert 10 <= len(frames) < 30
    check(frames[:-1] if zeros else frames, street)  # Zeros can fall inside the last picture.
    assert caplog.text.count("cut off") == 1 and file.name in caplog.text


def test_a_ros1_recorder_killed_in_its_first_chunk(tmp_path, drive, street):
    content = bytearray(ros1(tmp_path / "drive", drive).read_bytes()[:90_000])
    for field, width in ((b"index_pos=", 8), (b"size=", 8)):  # The chunk's size, then its length.
        start = content.index(field) + len(field)
        content[start : start + width] = bytes(width)
    (tmp_path / "drive.bag.active").write_bytes(content)
    frames = list(read_frames(tmp_path / "drive.bag.active"))
    assert len(frames) == 4
    check(frames, street)


@pytest.mark.parametrize("kind", ["mcap", "mcap, no chunks", "ros1", "sqlite3"])
@pytest.mark.parametrize("share", [1, 0.9], ids=["whole", "cut"])
def test_the_first_frame_needs_only_the_start_of_a_long_bag(tmp_path, drive, kind, share):
    image = replace(drive[1].message, height=640, data=np.tile(drive[1].message.data, 10))
    frames = (Entry(CAMERA, index * 10**9, image) for index in range(300))
    (file,) = bag_files(KINDS[kind](tmp_path / "drive", [drive[3]._replace(time_ns=0), *frames]))
    os.truncate(file, size := int(file.stat().st_size * share))
    next(read_frames(file))  # The imports read files too.
    before = psutil.Process().io_counters().read_chars
    assert next(read_frames(file)).mount.translation_m == (2, 0, 1.5)
    assert psutil.Process().io_counters().read_chars - before < size / 4


@pytest.mark.parametrize("kind", ["mcap, lz4 chunks", "mcap, no chunks", "ros1", "sqlite3"])
@pytest.mark.parametrize("lost", [0, 30])
def test_a_bag_written_topic_by_topic_is_read_in_time_order(tmp_path, drive, street, kind, lost):
    (file,) = bag_files(KINDS[kind](tmp_path / "drive", sorted(drive, key=lambda e: e.topic)))
    os.truncate(file, file.stat().st_size - (lost if kind != "sqlite3" else 0))
    frames = list(read_frames(file))
    assert len(frames) == 30
    check(frames, street)


def test_a_channel_declared_long_before_its_first_message(tmp_path, drive):
    with (path := tmp_path / "drive.mcap").open("wb") as file:
        writer = McapWriter(file, chunk_size=1)
        writer.start()
        schema, channels = writer.register_schema(types.IMAGE, "ros2msg", b""), []
        data = bytes(TYPES.serialize_cdr(drive[1].message, types.IMAGE))
        for time_ns, (declared, used) in enumerate([("a", 0), ("b", 0), ("", 0), ("", 1), ("", 0)]):
            channels += [writer.register_channel(declared, "cdr", schema)] if declared else []
            writer.add_message(channels[used], time_ns, data, time_ns)
        writer.finish()
    os.truncate(path, path.stat().st_size - 30)
    assert [frame.camera for frame in read_frames(path)] == list("aaaba")


def test_calibration_that_follows_a_camera_which_starts_late(tmp_path, drive):
    write_bag(tmp_path / "drive", [drive[0]._replace(time_ns=1), *drive])
    assert next(read_frames(tmp_path / "drive")).intrinsics.fx == 80


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path, drive, caplog):
    path = bare_mcap(tmp_path / "drive", drive, chunk_size=50_000)
    before, *after = path.read_bytes().split(ZSTD_MAGIC, 5)
    path.write_bytes(ZSTD_MAGIC.join([before, *after[:-1]]) + b"junk" + after[-1])
    assert len(list(read_frames(path))) == 27 and "damaged" in caplog.text


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "file" not in kind])
def test_a_record_over_the_limit_is_named(tmp_path, drive, kind, caplog, monkeypatch):
    huge = replace(drive[1].message, data=np.zeros(20_000_000, np.uint8))
    bag = KINDS[kind](tmp_path / "drive", [*drive, Entry(CAMERA, drive[-1].time_ns, huge)])
    for module in (records, chunks):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 2 << 20)
    tracemalloc.start()
    with suppress(InputError):  # The frames may share its chunk.
        assert len(list(read_frames(bag))) <= 30
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "over the limit of 2 MiB" in caplog.text and peak < 15_000_000


def test_a_file_that_would_fill_the_disk_is_refused(tmp_path, monkeypatch):
    (tmp_path / "drive.mcap.zstd").write_bytes(zstandard.compress(bytes(20_000_000)))
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 2 << 20)
    with pytest.raises(InputError, match=r"drive\.mcap\.zstd unpacks to over 1000 times"):
        list(read_frames(tmp_path))


def test_metadata_that_expands_without_end_is_harmless(tmp_path, drive):
    bag = KINDS["mcap"](tmp_path / "drive", drive)
    lines = [f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}" for n in range(24)]
    (bag / "metadata.yaml").write_text("\n".join(["m0: &m0 {a: b}", *lines]))
    tracemalloc.start()
    assert len(list(read_frames(bag))) == 30
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000_000


@pytest.mark.parametrize("kind", KINDS)
def test_any_damage_gives_frames_or_one_line(tmp_path, drive, kind):
    (file,) = bag_files(KINDS[kind](tmp_path / "drive", drive[:7]))
    whole = file.read_bytes()

    @settings(derandomize=True, deadline=None, database=None, max_examples=40)
    @given(st.integers(-1500, 5000), st.binary(max_size=8) | st.just(b"\xff" * 8), st.booleans())
    def read(at, junk, cut):
        at %= len(whole)
        file.write_bytes(whole[:at] + junk + (b"" if cut else whole[at + len(junk) :]))
        try:
            assert list(read_frames(file))
        except InputError as error:
            assert str(error).isprintable() and file.name in str(error)

    read()


def test_messages_left_in_a_write_ahead_log(tmp_path, drive):
    bag = ros2(tmp_path / "drive", drive, "SQLITE3")
    with closing(sqlite3.connect(bag / "drive.db3", isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute(
            "INSERT INTO messages SELECT NULL, topic_id, timestamp + 3000000000, data FROM messages"
        )
        shutil.copytree(bag, tmp_path / "killed")
    assert len(list(read_frames(tmp_path / "killed"))) == 60


def test_a_split_bag_with_an_empty_last_file(tmp_path, drive, street, caplog):
    bag = tmp_path / "drive"
    bag.mkdir()
    for part, start in enumerate(range(0, len(drive), 8)):
        bare_mcap(bag / f"drive_{part}", drive[start : start + 8])
    (bag / "drive_12.mcap").touch()
    frames = list(read_frames(bag))
    assert len(frames) == 30 and "drive_12.mcap" in caplog.text
    check(frames, street)


def test_a_missing_part_is_named(tmp_path, data, caplog):
    bag = shutil.copytree(
        data / "rosbags/ros2_rosbag2/mcap/wbag",
        tmp_path / "wbag",
        ignore=shutil.ignore_patterns("wbag_2.mcap"),
    )
    with open_bag(bag):
        assert "wbag_2.mcap is missing" in caplog.text


@pytest.mark.parametrize("prefix", ["CAM_FRONT", "cam_front"])
def test_nuscenes2mcaps_channels(tmp_path, data, prefix):
    jpeg = next((data / "nuscenes/samples/CAM_FRONT").iterdir())
    stamp = {"timestamp": {"seconds": 7, "nanos": 5}}
    k = [1266, 0, 816, 0, 1266, 491, 0, 0, 1]
    messages = {
        "/tf": FrameTransform(
            parent_frame_id="base_link",
            child_frame_id=prefix,
            translation={"x": 1.7, "z": 1.5},
            rotation={"x": -0.5, "y": 0.5, "z": -0.5, "w": 0.5},
        ),
        f"/{prefix}/image_rect_compressed": CompressedImage(
            **stamp, frame_id=prefix, format="jpeg", data=jpeg.read_bytes()
        ),
        f"/{prefix}/camera_info": CameraCalibration(**stamp, width=1600, height=900, K=k),
    }
    pose = {name: {"x": 9, "y": 0, "z": 0.25} for name in ("pos", "vel", "rotation_rate")}
    pose["orientation"] = {"w": 1, "x": 0, "y": 0, "z": 0}
    with (tmp_path / "scene.mcap").open("wb") as file:
        writer = McapWriter(file)
        writer.start()
        for topic, message in messages.items():
            channel = writer.register_channel(
                topic, "protobuf", register_schema(writer, type(message))
            )
            writer.add_message(channel, 1, message.SerializeToString(), 1)
        definition = json.dumps({"properties": dict.fromkeys(pose, True)}).encode()
        schema = writer.register_schema("Pose", "jsonschema", definition)
        writer.add_message(
            writer.register_channel("/odom", "json", schema), 1, json.dumps(pose).encode(), 1
        )
        writer.finish()
    (frame,) = read_frames(tmp_path / "scene.mcap")
    np.testing.assert_array_equal(frame.rgb, next(read_frames(jpeg)).rgb)
    assert (frame.camera, frame.stamp_ns, frame.intrinsics.cy) == (prefix, 7_000_000_005, 491)
    assert frame.mount.translation_m == (1.7, 0, 1.5)
    assert frame.ego == EgoMotion((9, 0, 0.25), 0.25)


def test_choosing_cameras(tmp_path, drive):
    picture = drive[1].message
    encodings = {
        "/front/image_raw": "rgb8",
        "/front/image_rect": "mono8",
        "/front/image_rect_color": "rgb8",
        "/rear/image_raw": "bgr8",
        "/rear/depth/image_raw": "16UC1",
    }
    entries = [Entry(t, 1, replace(picture, encoding=e)) for t, e in encodings.items()]
    write_bag(bag := tmp_path / "drive", entries)

    def sources(*wanted):
        return [frame.source for frame in read_frames(bag, wanted)]

    assert sources() == ["/front/image_rect_color", "/rear/image_raw"]
    assert sources("rear") == ["/rear/image_raw"]
    assert sources("front/image_raw") == ["/front/image_raw"]
    assert [frame.camera for frame in read_frames(bag)] == ["front", "rear"]
    with pytest.raises(InputError, match=r"no camera 'left'.*/rear/image_raw"):
        sources("left")


def test_malformed_frames_are_counted_and_old_odometry_is_dropped(tmp_path, drive, caplog):
    first = drive[1]
    bad = first._replace(message=replace(first.message, height=999))
    write_bag(tmp_path / "drive", [drive[0], first, bad, bad, drive[-2]])
    assert [frame.ego is None for frame in read_frames(tmp_path / "drive")] == [False, True]
    assert f"2 on '{CAMERA}'" in caplog.text


def test_memory_does_not_grow_with_the_bag(tmp_path):
    image = make(
        types.IMAGE, width=500, height=500, step=500, encoding="mono8", data=bytes(250_000)
    )
    tracemalloc.start()
    write_bag(tmp_path / "long", (Entry(CAMERA, index, image) for index in range(300)))
    assert sum(1 for _ in read_frames(tmp_path / "long")) == 300
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 250_000 / 5


def test_real_camera_bags(data):
    (frame,) = read_frames(data / "rosbags/ros1_camera/aruco_marker.bag")
    assert frame.resolution_wh == frame.intrinsics.resolution_wh == (1280, 720)
    assert len(list(read_frames(data / "rosbags/ros2_ros2bag_tools/images.bag"))) == 3


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_real_bags_that_mislead(data, storage):
    (talker,) = bag_files(data / "rosbags/ros2_rosbag2" / storage / "talker")
    with ExitStack() as cleanup:
        assert len(list(BagFile(talker, cleanup).records({"/topic", "/rosout"}))) == 20
    with pytest.raises(InputError, match="no Image or CompressedImage topic"):
        list(read_frames(talker))
    with pytest.raises(InputError, match="needs 921600 bytes, not 30"):
        stubs = data / f"rosbags/ros2_rosbags_rs/test_bag_{storage}"
        list(read_frames(stubs, ["/test/sensor_msgs/image"]))


@pytest.mark.parametrize("name", ["example.bag", "example-lz4.bag", "example-bz2.bag"])
def test_a_real_ros1_bag_without_its_index(tmp_path, data, name):
    whole = data / "rosbags/ros1_rosbag_js" / name
    (tmp_path / name).write_bytes(whole.read_bytes()[:-2000])
    with open_bag(whole) as first, open_bag(tmp_path / name) as second:
        times = [sorted(entry.time_ns for entry in bag.entries(["/tf"])) for bag in (first, second)]
    assert times[0] == times[1] != []


def test_the_writer_takes_new_types_and_latches_static_tf(tmp_path, drive):
    TYPES.register(get_types_from_msg("string text\nstring[] tags", "test_msgs/msg/Note"))
    note = Entry("/notes", 1, make("test_msgs/msg/Note", text="a car", tags=["red"]))
    write_bag(tmp_path / "drive", [note, *drive])
    with AnyReader([tmp_path / "drive"]) as reader:
        connection, _, raw = next(reader.messages())
        assert reader.deserialize(raw, connection.msgtype).tags == ["red"]
        (static,) = reader.topics["/tf_static"].connections
        assert static.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"


def test_the_writer_neither_clobbers_nor_leaves_half_a_bag(tmp_path, drive):
    def interrupted():
        yield from drive
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_bag(tmp_path / "drive", interrupted())
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="exists already"):
        write_bag(tmp_path, drive)
