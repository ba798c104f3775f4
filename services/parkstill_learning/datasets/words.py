"""What people call the two classes."""

import re

EMPTY = re.compile(r"empty|free|vacant|(?<!un)available|(un|not.?)occupied", re.IGNORECASE)
OCCUPIED = re.compile(r"occupied|busy|taken|unavailable", re.IGNORECASE)
