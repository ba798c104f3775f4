"""What people call the two classes."""

import re

EMPTY_WORDS = re.compile(r"empty|free|vacant|(?<!un)available|(un|not.?)occupied", re.IGNORECASE)
OCCUPIED_WORDS = re.compile(r"occupied|busy|taken|unavailable", re.IGNORECASE)
