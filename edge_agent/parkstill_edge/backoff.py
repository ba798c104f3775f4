"""Works out how long to wait before trying again."""

import random


def backoff_seconds(failures: int, first: float, longest: float) -> float:
    """Returns a wait that doubles with each failure, up to `longest`.

    The jitter keeps a city's agents from returning all at once.
    """
    return min(first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(0.5, 1)
