import re
from pathlib import Path

import pytest

from tests.pads.scenes import with_pad

MANUAL = Path(__file__).parents[2] / "docs" / "landing-pads.md"


def test_the_manuals_example_finds_a_pad_and_its_angles(capsys):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert "from parkstill_core.pad import PadDetector" in example
    assert "from parkstill_edge.pad.angles import FieldOfView" in example
    frame, box = with_pad(centre=(400, 150))
    names = {"frame": frame}

    exec(example, names)

    assert names["pad"].box.iou(box) > 0.8
    x, y = re.search(r"Offset\(x=(\S+), y=(\S+),", capsys.readouterr().out).groups()
    # 80 pixels right of the axis and 30 above it, at a focal length of 395 pixels.
    assert (float(x), float(y)) == pytest.approx((0.200, -0.076), abs=0.01)
