"""A program that takes a model and an image, and prints the peak memory of detecting, in kB.

In a process of its own, so that torch and the other models are not counted. Linux only.
"""

import re
import sys
from pathlib import Path

from parkstill_core.media.images import decode_image
from parkstill_pads.detector import PadDetector

if __name__ == "__main__":
    model, image = map(Path, sys.argv[1:])
    PadDetector(model).detect(decode_image(image.read_bytes()))
    print(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
