"""Chooses the filters that turn a decoded frame of any colour space into 8-bit RGB with BT.709's primaries.

PyAV's wheels have no zscale filter, and the scale filter's own tone mapping takes seconds to start and is too dark.
Wide and HDR colours are therefore converted with look-up tables and a channel mixer.
"""

from typing import NamedTuple

import av

from .filters import EXACT_SCALING

# The tags' numbers are those of ITU-T H.273.
BT709 = 1
_BT601_MATRIX = 6
_BT2020 = 9
_DISPLAY_P3 = 12
_PQ = 16
_HLG = 18
_UNSTATED_MATRICES = (0, 2, 3)
"""RGB, unspecified and reserved. None of them says how to read YUV."""

_MIN_HD_LONG_SIDE = 1280
_MAX_SD_SHORT_SIDE = 576

_TO_BT709_PRIMARIES = {
    _BT2020: "rr=1.6605:rg=-0.5876:rb=-0.0728:gr=-0.1246:gg=1.1329:gb=-0.0083:br=-0.0182:bg=-0.1006:bb=1.1187",
    _DISPLAY_P3: "rr=1.2249:rg=-0.2249:rb=0:gr=-0.0421:gg=1.0421:gb=0:br=-0.0196:bg=-0.0786:bb=1.0983",
}
"""The matrices for linear light, as the channel mixer's options."""

# These are expressions in which X runs from 0 to 1. For HDR, a light of 1 is 1,000 nits.
_SDR_TO_LIGHT = "pow(X,2.4)"
_LIGHT_TO_SDR = "pow(X,1/2.4)"
_HDR_TO_LIGHT = {
    _PQ: "10*pow(max(pow(X,1/78.84375)-0.8359375,0)/(18.8515625-18.6875*pow(X,1/78.84375)),1/0.1593017578125)",
    _HLG: "pow(if(lte(X,0.5),X*X/3,(exp((X-0.55991073)/0.17883277)+0.28466892)/12),1.2)",
}
"""The curves of ITU-R BT.2100. HLG's system gamma is applied to each channel, as zscale applies it."""
_HDR_LIGHT_TO_SDR = "pow(if(lte(X,0.05),10*X,1.0263-0.277/(10*X+0.0263)),1/2.4)"
"""Shows up to 50 nits as a 100-nit screen would, and above that bends smoothly to reach white at 1,000 nits."""


class ColourTags(NamedTuple):
    """What a video stream says of its colours."""

    matrix: int
    primaries: int
    transfer: int


def filters_to_rgb(frame: av.VideoFrame, tags: ColourTags) -> list[str]:
    """Returns the filters for frames like this one. They give RGBA if it can be transparent, and otherwise RGB."""
    has_alpha = frame.format.has_palette or any(component.is_alpha for component in frame.format.components)
    # The scale filter is told of no primaries or transfer, since it refuses some that files have.
    retag = "setparams=color_primaries=unknown:color_trc=unknown"
    if not frame.format.is_rgb:
        retag += f":colorspace={_matrix(frame, tags)}"
    filters = [retag, f"scale={EXACT_SCALING}"]

    light_filters = _light_filters(tags)
    if light_filters:
        filters.append("format=gbrap16le" if has_alpha else "format=gbrp16le")
        filters += [*light_filters, f"scale={EXACT_SCALING}"]
    filters.append("format=rgba" if has_alpha else "format=rgb24")
    return filters


def _matrix(frame: av.VideoFrame, tags: ColourTags) -> int:
    """Returns the frame's YUV matrix. If the file states none, it is the one that players assume."""
    for stated in (frame.colorspace, tags.matrix):
        if stated not in _UNSTATED_MATRICES:
            return stated
    if tags.primaries == _BT2020 or tags.transfer in _HDR_TO_LIGHT:
        return _BT2020
    short_side, long_side = sorted((frame.width, frame.height))
    if long_side >= _MIN_HD_LONG_SIDE or short_side > _MAX_SD_SHORT_SIDE:
        return BT709
    return _BT601_MATRIX


def _light_filters(tags: ColourTags) -> list[str]:
    """Returns the filters that bring wide or HDR colours into BT.709. Ordinary video needs none."""
    is_hdr = tags.transfer in _HDR_TO_LIGHT
    primaries = tags.primaries
    if primaries not in (BT709, _DISPLAY_P3) and (is_hdr or tags.matrix == _BT2020):
        primaries = _BT2020

    mixers = []
    if primaries in _TO_BT709_PRIMARIES:
        mixers.append(f"colorchannelmixer={_TO_BT709_PRIMARIES[primaries]}")
    if is_hdr:
        return [_curve(_HDR_TO_LIGHT[tags.transfer]), *mixers, _curve(_HDR_LIGHT_TO_SDR)]
    if mixers:
        return [_curve(_SDR_TO_LIGHT), *mixers, _curve(_LIGHT_TO_SDR)]
    return []


def _curve(expression: str) -> str:
    """Returns the filter that applies a curve to red, green and blue."""
    scaled = f"maxval*({expression.replace('X', '(val/maxval)')})"
    return f"lutrgb=r={scaled}:g={scaled}:b={scaled}"
