"""Writes small video and sound files as other programs write them, and finds the beeps in a sound."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image

from worldstate.media.sound import SAMPLE_RATE

FPS = 10
_PACKET_SECONDS = 0.05


def beep(seconds, at, rate=SAMPLE_RATE, channels=2, only=None):
    """Returns a row for each channel, with a beep of 0.1 s in all of them or in `only` one."""
    time = np.arange(round(seconds * rate)) / rate
    wave = 0.8 * np.sin(2 * np.pi * 880 * time) * ((time >= at) & (time < at + 0.1))
    return np.array([wave * (only in (None, channel)) for channel in range(channels)], np.float32)


def beep_times(sound):
    """Returns the second at which each beep of a Sound begins."""
    loud = np.flatnonzero(np.abs(np.hstack(list(sound))).max(axis=0) > 0.04)
    is_onset = np.diff(loud, prepend=-SAMPLE_RATE) > SAMPLE_RATE / 20
    return list(loud[is_onset] / SAMPLE_RATE)


def track(*parts, codec="pcm_f32le", rate=SAMPLE_RATE, layout="stereo", default=False):
    """Describes a sound track. Each part is its start in seconds, and its samples."""
    return {"parts": parts, "codec": codec, "rate": rate, "layout": layout, "default": default}


def write_clip(path, frames=20, tracks=(), codec="libx264", pixels="yuv420p", times=None, tags=None, cover=None):
    """Writes pictures, av frames or a number of grey frames. `times` are in tenths of a second.

    `cover` is the disposition of a red still that is put before the film.
    """
    if isinstance(frames, int):
        frames = [Image.new("RGB", (32, 32), (index * 8,) * 3) for index in range(frames)]
    with av.open(str(path), "w") as container:
        videos = []
        if cover is not None:
            still = Image.new("RGB", (48, 48), "red")
            stream = _add_video(container, "mjpeg", "yuvj420p", still, {})
            stream.disposition = cover
            videos.append((stream, [still], [0]))
        if frames:
            stream = _add_video(container, codec, pixels, frames[0], tags or {})
            videos.append((stream, frames, times or range(len(frames))))
        audios = [container.add_stream(entry["codec"], entry["rate"], layout=entry["layout"]) for entry in tracks]
        for stream, entry in zip(audios, tracks, strict=True):
            stream.disposition = int(entry["default"])

        for stream, pictures, stamps in videos:
            for picture, stamp in zip(pictures, stamps, strict=True):
                frame = picture
                if isinstance(picture, Image.Image):
                    frame = av.VideoFrame.from_ndarray(np.array(picture.convert("RGBA")), "rgba")
                frame.pts, frame.time_base = stamp, Fraction(1, FPS)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        for stream, entry in zip(audios, tracks, strict=True):
            for frame in _audio_frames(entry):
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return path


def _add_video(container, codec, pixels, first, tags):
    stream = container.add_stream(codec, FPS, {"auto-alt-ref": "0"} if "vpx" in codec else {})
    stream.width, stream.height, stream.pix_fmt = first.width, first.height, pixels
    for name, value in tags.items():
        setattr(stream.codec_context, name, value)
    return stream


def _audio_frames(entry):
    rate = entry["rate"]
    step = round(rate * _PACKET_SECONDS)
    for start, samples in entry["parts"]:
        for offset in range(0, samples.shape[1], step):
            interleaved = np.ascontiguousarray(samples[:, offset : offset + step].T).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(interleaved, "flt", entry["layout"])
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = round(start * rate) + offset
            yield frame


def half_clear(shade=255):
    """Returns a picture whose left half is red, and whose right half is transparent over green."""
    picture = Image.new("RGBA", (64, 32), (0, 255, 0, 0))
    picture.paste((shade, 0, 0, 255), (0, 0, 32, 32))
    return picture


def with_unknown_sound(path, other_tracks=()):
    """Writes a Matroska clip whose first and default sound track has a codec that nothing decodes."""
    write_clip(path, tracks=[track((0, beep(2, 0.2)), codec="flac", default=True), *other_tracks])
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_WHAT"))
    return path
