"""Videos that have lost data on the way."""

import av
import numpy as np

from tests.core.scenes import draw_lot, write_video

_SETTINGS = {"h264": "x264-params", "hevc": "x265-params"}


def grainy_video(path, codec, count=12, settings="bframes=0"):
    """A keyframe every four frames. Grain makes each frame big enough to lose a part of."""
    grain = np.random.default_rng(0).integers(0, 24, (count, 360, 640, 1), np.uint8)
    frames = [np.minimum(draw_lot({3}), 230) + one for one in grain]
    quiet = ":log-level=none:info=0" if codec == "hevc" else ""
    options = f"keyint=4:min-keyint=4:scenecut=0:open-gop=0:qp=24:{settings}{quiet}"
    return write_video(path, frames, 25, codec, **{_SETTINGS[codec]: options})


def with_losses(video, path, packets, share=0.3):
    """A copy of an MP4 in which those packets lack 1,400 bytes, that far into their last unit."""
    with av.open(video) as source, av.open(path, "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        for index, whole in enumerate(one for one in source.demux(video=0) if one.size):
            data, start = bytes(whole), 0
            while (end := start + 4 + int.from_bytes(data[start : start + 4])) < len(data):
                start = end
            unit = data[start + 4 :]
            if index in packets:
                at = int(len(unit) * share)
                unit = unit[:at] + unit[at + 1400 :]
            packet = av.Packet(data[:start] + len(unit).to_bytes(4) + unit)
            packet.pts, packet.dts, packet.time_base = whole.pts, whole.dts, whole.time_base
            packet.stream, packet.is_keyframe = stream, whole.is_keyframe
            out.mux(packet)
    return path
