"""Finding the picture that a table or an annotation file names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from parkstill_core.errors import InputError
from parkstill_core.media.footage import image_files


def find_pictures(folder: Path, names: Iterable[str]) -> dict[str, Path]:
    """The picture in or below the folder for each name that has one.

    Letter case and the extension do not count. Files get moved, so a name's folders count only as
    far as they tell pictures apart.
    """
    by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in (Path(entry.path) for entry in image_files(folder)):
        for parts in (_parts(str(path)), _parts(str(path.with_suffix("")))):
            for first in range(len(parts)):
                by_ending[parts[first:]].append(path)
    wanted = {name: parts for name in set(names) if (parts := _parts(name))}
    uses = Counter(parts[-1] for parts in set(wanted.values()))
    found = {}
    for name, parts in wanted.items():
        endings = [parts[first:] for first in range(len(parts))]
        if uses[parts[-1]] > 1:  # Or a missing day's frames would be given another day's pictures.
            endings = endings[:-1] or endings
        paths = sorted(next((by_ending[each] for each in endings if each in by_ending), []))
        if len(paths) > 1:
            raise InputError(f"{name} could be {paths[0]} or {paths[1]}: give its whole path")
        if paths:
            found[name] = paths[0]
    return found


def _parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(name.lower()).parts  # Splits on either kind of slash.
