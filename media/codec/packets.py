"""Reads a file's packets on one unbroken timeline, and refuses a file that stops before its clip does."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream

from ...errors import InputError

_CLOCK_MAY_JUMP = 0x200
"""FFmpeg's format flag AVFMT_TS_DISCONT."""
_MAX_FORWARD_JUMP = 10.0
"""In seconds. A longer step in a broadcast format is a new clock and not a pause, as it is to FFmpeg."""
_MAX_MISSING_SECONDS = 0.1
_MAX_MISSING_PACKETS = 2
"""A file's stated length may exceed its packets' by this many of their longest steps, since the last may have none."""


def cut_short_error(path: Path) -> InputError:
    """Returns the error to raise for a file whose end is missing."""
    return InputError(f"{path}: the file is cut short, so its last frame is lost. Copy or export it again.")


class Timeline:
    """One pass through a file, from its start.

    MPEG transport streams can be joined end to end, and each part then has its own clock. Their timestamps are moved
    so that each part follows the one before, with its picture and sound still together.
    """

    def __init__(self, container: InputContainer, path: Path) -> None:
        self._container = container
        self._path = path
        self._may_jump = bool(container.format.flags & _CLOCK_MAY_JUMP)
        self._part_offsets = [0.0]
        self._part_of_stream: dict[int, int] = {}
        self._previous_times: dict[int, float] = {}
        self._longest_step = 0.0
        self._end = 0.0

    @property
    def has_jumped(self) -> bool:
        """Whether any timestamps so far were moved. The file cannot then be sought in by them."""
        return len(self._part_offsets) > 1

    def packets(self, stream: Stream) -> Iterator[av.Packet]:
        """Yields the packets of one stream. Raises an InputError if the file turns out to be cut short."""
        format_name = self._container.format.name
        states_packet_sizes = "mp4" in format_name or format_name in ("avi", "flv")
        count = 0
        for packet in self._container.demux():
            if not packet.size:
                continue
            if packet.is_corrupt and states_packet_sizes:
                raise cut_short_error(self._path)
            self._place(packet)
            if packet.stream.index == stream.index:
                count += 1
                yield packet

        states_length = "mp4" in format_name or "matroska" in format_name
        has_all_stated_frames = 0 < stream.frames <= count
        if states_length and not has_all_stated_frames and self._ends_early():
            raise cut_short_error(self._path)

    def _ends_early(self) -> bool:
        stated_end = (self._container.duration or 0) / av.time_base
        return stated_end - self._end > max(_MAX_MISSING_SECONDS, _MAX_MISSING_PACKETS * self._longest_step)

    def _place(self, packet: av.Packet) -> None:
        """Moves a packet's timestamps onto the timeline, and notes how far the timeline now reaches."""
        if packet.pts is None or not packet.time_base:
            return
        index = packet.stream.index
        tick = float(packet.time_base)
        decoding_time = (packet.pts if packet.dts is None else packet.dts) * tick
        step = decoding_time - self._previous_times.get(index, decoding_time)
        self._previous_times[index] = decoding_time
        self._longest_step = max(self._longest_step, step)

        if self._may_jump and packet.stream.type in ("video", "audio"):
            shift = round(self._offset(index, packet.pts * tick, step) / tick)
            packet.pts += shift
            if packet.dts is not None:
                packet.dts += shift
        self._end = max(self._end, (packet.pts + (packet.duration or 0)) * tick)

    def _offset(self, index: int, time: float, step: float) -> float:
        """Returns the seconds to add to a stream's packet. The first stream to reach a new part sets it for all."""
        latest_part = len(self._part_offsets) - 1
        part = self._part_of_stream.setdefault(index, latest_part)
        leaps_ahead = step > 0 and time + self._part_offsets[part] > self._end + _MAX_FORWARD_JUMP
        if step < 0 or leaps_ahead:
            if part == latest_part:
                self._part_offsets.append(self._end - time)
            part = len(self._part_offsets) - 1
            self._part_of_stream[index] = part
        return self._part_offsets[part]
