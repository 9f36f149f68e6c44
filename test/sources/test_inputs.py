import os
from fractions import Fraction
from io import BytesIO

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from piculet_ros.errors import InputError
from piculet_ros.sources import read_frames
from piculet_ros.sources.images import decode, to_rgb


def only(path):
    (frame,) = read_frames(path)
    return frame


def save(path, pixels, suffix=None):
    path.write_bytes(cv2.imencode(suffix or path.suffix, pixels)[1].tobytes())
    return path


def film(path, rgb, times_ms, rotation=0, **options):
    with av.open(str(path), "w", options=options) as file:
        stream = file.add_stream("libx264", rate=30, options={"crf": "5"})
        stream.codec_context.height, stream.codec_context.width = rgb.shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, time_ms in enumerate(times_ms):
            frame = av.VideoFrame.from_ndarray(np.roll(rgb, index, 1), format="rgb24")
            frame.pts = time_ms
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    "name", ["a.PNG", "улица 街.png", os.fsdecode(b"caf\xe9.ppm"), "a.bmp", "a.tiff", "no suffix"]
)
def test_a_picture_under_any_name(tmp_path, street, name):
    suffix = (tmp_path / name).suffix or ".png"
    frame = only(save(tmp_path / name, street[..., ::-1], suffix))
    np.testing.assert_array_equal(frame.rgb, street)
    assert frame.sequence is None


@pytest.mark.parametrize(
    ("name", "store"),
    [
        ("alpha.png", lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)),
        ("deep.png", lambda bgr: bgr.astype(np.uint16) * 257),
        ("deep.tif", lambda bgr: cv2.cvtColor(bgr.astype(np.uint16) * 257, cv2.COLOR_BGR2BGRA)),
        ("half.tif", lambda bgr: np.dstack([bgr, np.full_like(bgr[..., 0], 128)])),
        ("10 bits.png", lambda bgr: np.round(bgr / 255 * 1023).astype(np.uint16)),
        ("12 bits.tif", lambda bgr: np.round(bgr / 255 * 4095).astype(np.uint16)),
        ("float.pfm", lambda bgr: bgr.astype(np.float32) / 255),
    ],
)
def test_alpha_and_depth_change_nothing(tmp_path, street, name, store):
    np.testing.assert_array_equal(only(save(tmp_path / name, store(street[..., ::-1]))).rgb, street)


@pytest.mark.parametrize(
    "name", ["L.png", "LA.png", "P.png", "1.png", "P.gif", "CMYK.jpg", "CMYK.tif"]
)
def test_grey_palette_and_print_colours(tmp_path, street, name):
    Image.fromarray(street).convert(name.split(".")[0]).save(tmp_path / name)
    with Image.open(tmp_path / name) as saved:
        np.testing.assert_allclose(only(tmp_path / name).rgb, saved.convert("RGB"), atol=3)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(tmp_path, street, suffix, orientation):
    picture = Image.fromarray(street)
    picture.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(picture)
    options = {} if suffix == ".tif" else {"quality": 100}
    picture.save(tmp_path / f"phone{suffix}", exif=picture.getexif(), **options)
    assert np.abs(only(tmp_path / f"phone{suffix}").rgb.astype(int) - upright).mean() < 4


def test_a_folder_in_natural_order_without_its_stray_files(tmp_path, street, caplog):
    for name in ("10.png", "2.JPG", "1.png", "._1.png"):
        save(tmp_path / name, street)
    for name in ("notes.txt", "3.jpg", "old.bag", "Thumbs.db", ".DS_Store"):
        (tmp_path / name).write_text("stray")
    (tmp_path / "4.png").mkdir()
    frames = list(read_frames(tmp_path))
    assert [frame.source for frame in frames] == [
        str(tmp_path / name) for name in ("1.png", "2.JPG", "10.png")
    ]
    assert [frame.stamp_ns / 1e9 for frame in frames] == [0, 0.1, 0.3]
    assert {frame.sequence for frame in frames} == {str(tmp_path)}
    assert len(caplog.messages) == 1 and "3.jpg" in caplog.text


def test_a_variable_rate_video_keeps_its_times(tmp_path, street):
    times_ms = [0, 40, 50, 400, 433, 900]
    frames = list(read_frames(film(tmp_path / "видео 100%d.MP4", street, times_ms)))
    assert [round(frame.stamp_ns / 1e6) for frame in frames] == times_ms


def test_a_portrait_video_is_upright(tmp_path, street):
    frame = only(film(tmp_path / "phone.mov", street, [0], rotation=-90))
    assert np.abs(frame.rgb.astype(int) - np.rot90(street, -1)).mean() < 5


def test_a_bare_stream_still_moves_forward(tmp_path, street):
    stamps = [
        f.stamp_ns for f in read_frames(film(tmp_path / "pi.h264", street, range(0, 200, 40)))
    ]
    assert len(stamps) == 5 and min(np.diff(stamps)) > 0


def test_a_cut_video_with_no_index_says_so(tmp_path, street):
    path = film(tmp_path / "cut.mp4", street, range(0, 4000, 40))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(InputError, match=r"cut\.mp4: .*cut off before its index"):
        only(path)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_video_is_read_as_far_as_it_goes(tmp_path, street, caplog, name, options):
    path = film(tmp_path / name, street, range(0, 4000, 40), **options)
    assert len(list(read_frames(path))) == 100 and not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    assert 10 < len(list(read_frames(path))) < 100
    assert "cut off" in caplog.text


def test_a_title_that_is_not_utf_8(tmp_path, street):
    path = film(tmp_path / "dashcam.mkv", street, [0])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert only(path).resolution_wh == (96, 64)


def test_sound_may_outlast_the_picture(tmp_path, street, caplog):
    with av.open(str(tmp_path / "a.mkv"), "w") as file:
        video, sound = file.add_stream("libx264", rate=30), file.add_stream("pcm_s16le", rate=8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40_000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        for stream, frame in ((video, av.VideoFrame.from_ndarray(street)), (sound, silence)):
            file.mux(stream.encode(frame) + stream.encode())
    assert only(tmp_path / "a.mkv") and not caplog.text


@pytest.mark.parametrize(
    ("header", "size"),
    [
        (b"P6 200000 200000 255\n", 120_000_000_000),
        (b"P6 2 2 255\n", 120_000_000_000),
        (b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 12000 +X 12000\n", 100),
    ],
)
def test_a_huge_picture_is_refused_from_its_header(tmp_path, header, size):
    with (tmp_path / "huge.ppm").open("wb") as file:
        file.write(header)
        file.truncate(size)  # Sparse: more than could be read into memory.
    with pytest.raises(InputError, match="limit"):
        only(tmp_path / "huge.ppm")


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"]),
    st.integers(0, 400),
    st.binary(max_size=8),
    st.booleans(),
)
def test_any_damaged_file_gives_a_picture_or_one_line(street, kind, at, junk, cut):
    picture, file = Image.fromarray(street[:16, :16]), BytesIO()
    picture.convert("RGB" if kind == "JPEG" else "RGBA").save(file, kind)
    data = file.getvalue()
    file = BytesIO(data[:at] + junk + (b"" if cut else data[at + len(junk) :]))
    try:
        rgb = to_rgb(decode(file, upright=True))
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert (rgb.shape[2], rgb.dtype) == (3, np.uint8)


def test_a_real_video(data, caplog):
    stamps = [frame.stamp_ns for frame in read_frames(data / "clips" / "highway.mp4")]
    assert stamps[-1] / 1e9 == pytest.approx(8.8, abs=0.1)
    assert not caplog.text


@pytest.mark.parametrize(
    "name", ["a.jpg", "a.mp4", "a.txt", "a.mcap", "a.db3", "a.bag", "a.db3.zstd", "a"]
)
@pytest.mark.parametrize("content", [b"", b"These are words.\n" * 200])
def test_no_frame_is_one_line_that_names_the_file(tmp_path, capfd, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as caught:
        list(read_frames(tmp_path / name))
    assert str(tmp_path / name) in str(caught.value)
    assert capfd.readouterr().err == ""


def test_half_a_jpeg_is_refused(tmp_path, street):
    path = save(tmp_path / "half.jpg", street)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        only(path)


def test_a_missing_path_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        only(tmp_path / "gone.jpg")
    with pytest.raises(InputError, match="no readable picture"):
        only(tmp_path)
