"""Reads and writes exact JSON, which spells out every value of a script. Any script can be put in it without loss."""

import json
from typing import Any

from ..shots import Script

FORMAT = "worldstate/script@1"


def is_exact(data: Any) -> bool:
    """Returns whether parsed JSON says that it is in this format."""
    return isinstance(data, dict) and data.get("format") == FORMAT


def read_exact(data: dict[str, Any]) -> Script:
    """Returns the script in parsed JSON. No label, mark or length is looked for in its texts."""
    return Script.model_validate({key: value for key, value in data.items() if key != "format"})


def write_exact(script: Script) -> str:
    """Returns the text of a script. It keeps the parts that are not filmed, but no doubts, since nothing is unclear."""
    left_out = tuple(part.but(line=None) for part in script.left_out)
    values = script.but(left_out=left_out, doubts=()).model_dump(mode="json", exclude_defaults=True)
    return json.dumps({"format": FORMAT, **values}, indent=2, ensure_ascii=False)
