import array
import os
import pickle
import struct
import subprocess
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piculet_ros.errors import InputError
from piculet_ros.sources.encodings import LAYOUTS, SEMI_PLANAR, decode_compressed, decode_image

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

# cv_bridge is compiled against the system's Python, NumPy and OpenCV, so it runs there.
WITH_CV_BRIDGE = """
import pickle, sys
from cv_bridge import CvBridge
import numpy as np

bridge, random, cases = CvBridge(), np.random.default_rng(0), {}
for encoding in sys.argv[1:]:
    compressed = encoding in ("jpg", "png")
    dtype, channels = bridge.encoding_to_dtype_with_channels("bgr8" if compressed else encoding)
    shape = (24, 32, channels) if channels > 1 else (24, 32)
    pixels = random.integers(0, np.iinfo(dtype).max + 1, shape, dtype)
    if compressed:
        message = bridge.cv2_to_compressed_imgmsg(pixels, encoding)
        fields, rgb = {"format": message.format}, bridge.compressed_imgmsg_to_cv2(message, "rgb8")
    else:
        message = bridge.cv2_to_imgmsg(pixels, encoding)
        names = "width", "height", "step", "encoding", "is_bigendian"
        fields = {name: getattr(message, name) for name in names}
        rgb = bridge.imgmsg_to_cv2(message, "rgb8")
    cases[encoding] = dict(fields, data=bytes(message.data)), rgb.tolist()
pickle.dump(cases, sys.stdout.buffer)
"""
COLOURS = "rgb bgr rgba bgra mono bayer_rggb bayer_bggr bayer_gbrg bayer_grbg"
BRIDGED = [f"{name}{bits}" for name in COLOURS.split() for bits in (8, 16)]
BRIDGED += ["yuv422", "jpg", "png"]


def image(encoding, width, height, step, data, is_bigendian=False):
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def bridged():
    command = ["/usr/bin/python3", "-c", WITH_CV_BRIDGE, *BRIDGED]
    env = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    done = subprocess.run(command, capture_output=True, env=env)
    if b"No module named 'cv_bridge'" in done.stderr and not os.environ.get("CI"):
        pytest.skip("needs the system's python3-cv-bridge")
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)


@pytest.mark.parametrize("encoding", BRIDGED)
def test_pixels_equal_cv_bridges(bridged, encoding):
    fields, expected = bridged[encoding]
    decode = decode_compressed if "format" in fields else decode_image
    np.testing.assert_array_equal(decode(SimpleNamespace(**fields)), expected)


def test_rgb8_is_not_copied(street):
    data = array.array("B", street.tobytes())
    rgb = decode_image(image("rgb8", 96, 64, 288, data))
    assert np.shares_memory(rgb, np.frombuffer(data, np.uint8))


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("uyvy", "yuv422"),
        ("yuyv", "yuv422_yuy2"),
        ("YUY2", "yuv422_yuy2"),
        ("8UC", "mono8"),
        ("8UC1", "mono8"),
        ("8UC3", "bgr8"),
        ("8UC4", "bgra8"),
        ("16UC1", "mono16"),
        ("16UC3", "bgr16"),
    ],
)
def test_other_names(alias, name):
    first, second = (
        decode_image(image(each, 4, 4, 32, bytes(range(128)))) for each in (alias, name)
    )
    np.testing.assert_array_equal(first, second)


def test_yuyv_is_uyvy_with_each_pair_of_bytes_swapped():
    uyvy = np.arange(0, 256, 8, dtype=np.uint8).reshape(-1, 2)
    np.testing.assert_array_equal(
        decode_image(image("yuv422_yuy2", 4, 4, 8, uyvy[:, ::-1].tobytes())),
        decode_image(image("yuv422", 4, 4, 8, uyvy.tobytes())),
    )


@pytest.mark.parametrize("step", [96, 144], ids=["row step", "step over both planes"])
@pytest.mark.parametrize("encoding", SEMI_PLANAR)
def test_semi_planar_colours(street, encoding, step):
    planes = cv2.cvtColor(street, cv2.COLOR_RGB2YUV_I420)
    u_v = planes[64:].reshape(2, -1)
    data = planes[:64].tobytes() + (u_v if encoding == "nv12" else u_v[::-1]).T.tobytes()
    expected = cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)
    np.testing.assert_array_equal(decode_image(image(encoding, 96, 64, step, data)), expected)


@pytest.mark.parametrize(("padding", "step"), [(0, 96), (0, 288), (4, 100)])
def test_nv24_is_uyvy_with_each_colour_sample_doubled(street, padding, step):
    uyvy = street[..., :2].clip(16, 235)
    chroma = uyvy[..., 0].reshape(64, 48, 2).repeat(2, 1).reshape(64, -1)
    planes = enumerate((uyvy[..., 1], chroma), 1)
    data = b"".join(np.pad(plane, ((0, 0), (0, n * padding))).tobytes() for n, plane in planes)
    expected = cv2.cvtColor(uyvy, cv2.COLOR_YUV2RGB_UYVY)
    np.testing.assert_allclose(decode_image(image("nv24", 96, 64, step, data)), expected, atol=1)


@pytest.mark.parametrize("encoding", ["mono", "rgba", "bayer_rggb"])
@pytest.mark.parametrize("bits", [10, 12])
def test_a_sensors_bits_may_lie_at_either_end_of_16(street, encoding, bits):
    def decoded(values, depth):
        if encoding == "rgba":
            values = np.dstack([values, np.full((64, 96), 256**depth - 1)])
        data = values.astype(f"<u{depth}").tobytes()
        return decode_image(image(f"{encoding}{8 * depth}", 96, 64, len(data) // 64, data))

    levels = street if encoding == "rgba" else street[..., 1]
    raw = np.round(levels / 255 * (2**bits - 1)).astype(int)
    for values in (raw, raw << (16 - bits)):
        np.testing.assert_allclose(decoded(values, 2), decoded(levels, 1), atol=1)
    assert decoded(raw >> (bits - 4) << (16 - bits), 2).max() <= 4  # A covered lens stays dark.


@seeded
@given(st.sampled_from(sorted(LAYOUTS.keys() - {"nv24"})), *[st.integers(1, 9)] * 3, st.booleans())
def test_padding_and_byte_order_change_nothing(encoding, half_w, half_h, padding, big):
    width, height = 2 * half_w, 2 * half_h
    channels, depth, _ = LAYOUTS[encoding]
    shape = (3 * half_h if encoding in SEMI_PLANAR else height), width * channels
    values = np.random.default_rng(padding).integers(0, 256**depth, shape)
    plain = values.astype(f"<u{depth}").view(np.uint8)
    ordered = values.astype(f"{'>' if big else '<'}u{depth}").view(np.uint8)
    padded = np.pad(ordered, ((0, 0), (0, padding)), constant_values=255)
    np.testing.assert_array_equal(
        decode_image(image(encoding, width, height, padded.shape[1], padded.tobytes(), big)),
        decode_image(image(encoding, width, height, plain.shape[1], plain.tobytes())),
    )


@seeded
@given(
    st.sampled_from(sorted(LAYOUTS)) | st.text(),
    *[st.integers(0, 6) | st.just(2**32 - 1)] * 2,
    st.integers(0, 60),
    st.integers(0, 500),
)
def test_any_message_gives_a_picture_or_one_line(encoding, width, height, step, size):
    try:
        rgb = decode_image(image(encoding, width, height, step, bytes(size)))
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert (rgb.shape, rgb.dtype) == ((height, width, 3), np.uint8)


@seeded
@given(
    st.sampled_from([".jpg", ".png", ".webp", ".tiff", ".bmp"]), st.integers(0, 200), st.binary()
)
def test_any_damaged_payload_gives_a_picture_or_one_line(street, suffix, at, junk):
    data = cv2.imencode(suffix, street)[1].tobytes()
    message = SimpleNamespace(format=suffix, data=data[:at] + junk + data[at + len(junk) :])
    try:
        rgb = decode_compressed(message)
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert (rgb.shape[2], rgb.dtype) == (3, np.uint8)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image("rgb8", 640, 480, 1920, bytes(30)), "needs 921600 bytes, not 30"),
        (image("rgb8", 4, 4, 4, bytes(48)), "step of 12"),
        (image("rgb8", 0, 0, 0, b""), "empty"),
        (image("mono8", 9000, 9000, 9000, b""), "limit"),
        (image("32FC1", 2, 2, 8, bytes(16)), "32FC1"),
        (image("yuyv", 3, 2, 6, bytes(12)), "odd"),
    ],
)
def test_a_malformed_frame_names_its_fault(message, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(message)


@pytest.mark.parametrize("side", [9000, 30000])
def test_a_small_payload_of_a_huge_picture_is_refused_unread(street, side):
    png = bytearray(cv2.imencode(".png", street)[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(InputError, match="limit"):
        decode_compressed(SimpleNamespace(format="png", data=png))


@pytest.mark.parametrize(
    "name", ["png", "", "rgb8; png compressed bgr8", "bgr8; png compressed bgr8"]
)
def test_the_formats_prefix_does_not_swap_colours(street, name):
    message = SimpleNamespace(format=name, data=cv2.imencode(".png", street[..., ::-1])[1])
    np.testing.assert_array_equal(decode_compressed(message), street)


@pytest.mark.parametrize(
    ("name", "stored_rgb"),
    [
        ("rgb8; tiff compressed ", True),
        ("rgba8; tiff compressed ", True),
        ("bgr8; tiff compressed ", False),
        ("bgr8; png compressed rgb8", True),
    ],
)
def test_colours_that_image_transport_did_not_convert(street, name, stored_rgb):
    given = street if stored_rgb else street[..., ::-1]
    data = cv2.imencode(f".{name.split()[1]}", given)[1]
    np.testing.assert_array_equal(
        decode_compressed(SimpleNamespace(format=name, data=data)), street
    )


def test_a_mosaic_that_was_made_grey_stays_grey(street):
    data = cv2.imencode(".jpg", street[..., 1])[1]
    message = SimpleNamespace(format="bayer_rggb8; jpeg compressed mono8", data=data)
    assert not np.ptp(decode_compressed(message), axis=2).any()


def test_a_compressed_mosaic_gets_its_colours():
    red = np.tile(np.uint8([[255, 0], [0, 0]]), (4, 4))
    data = cv2.imencode(".png", red)[1]
    rgb = decode_compressed(SimpleNamespace(format="bayer_rggb8; png compressed ", data=data))
    assert rgb[4, 4].tolist() == [255, 0, 0]


def test_a_video_packet_names_its_format():
    with pytest.raises(InputError, match="h264"):
        decode_compressed(SimpleNamespace(format="h264", data=b"\0\0\0\1" * 9))
