"""The whole experiment: both directions, every seed, every trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from parkstill_core.errors import InputError
from parkstill_learning.catalogue import system_of
from parkstill_learning.datasets import LabelledCamera, read_datasets
from parkstill_learning.experiment.plan import (
    WEEK,
    Size,
    day_trials,
    main_trials,
    threshold_trials,
)
from parkstill_learning.experiment.protocol import Direction, Result
from parkstill_learning.experiment.runs import RUNS
from parkstill_learning.experiment.work_cache import WorkCache


@dataclass(frozen=True)
class Experiment:
    directions: Sequence[Direction]
    size: Size
    students: Sequence[str]
    seeds: int
    sweep_seeds: int
    """The sweeps, over days and thresholds, are most of the work and may be cut down alone."""
    sweep_cameras: Sequence[str]
    """Empty means all."""
    sweep_days: Sequence[int]

    def __post_init__(self) -> None:
        names = [camera.name for direction in self.directions for camera in direction.cameras]
        if unknown := [name for name in self.sweep_cameras if name not in names]:
            raise InputError(f"there is no camera {unknown[0]}: choose from {', '.join(names)}")

    def is_swept(self, camera: str, seed: int) -> bool:
        return seed < self.sweep_seeds and camera in (self.sweep_cameras or [camera])

    def run(self, cache: WorkCache, backbone_dir: Path | None = None) -> Iterator[Result]:
        sweeps = [*day_trials(self.sweep_days), *threshold_trials()]
        teachers = {student: system_of("student", student).teacher for student in self.students}
        for seed in range(self.seeds):
            for direction in self.directions:
                runs = {
                    teacher: RUNS[teacher](direction, seed, self.size, cache, backbone_dir)
                    for teacher in teachers.values()
                }
                for camera in direction.cameras:
                    yield from (run.score_teacher(camera) for run in runs.values())
                    swept = sweeps if self.is_swept(camera.name, seed) else []
                    for trial in dict.fromkeys([*main_trials(), *swept]):
                        if trial.student in teachers:
                            yield runs[teachers[trial.student]].score_student(trial, camera)


def both_directions(data: Sequence[Path], extra: Sequence[Path]) -> list[Direction]:
    """Pairs two data sets each way round. One folder may hold `cnr-ext`, `pklot` and `acpds`."""
    if len(data) == 1:
        acpds = data[0] / "acpds" / "train"
        extra = extra or ([acpds] if acpds.is_dir() else [])
        data = [data[0] / "cnr-ext", data[0] / "pklot"]
    if len(data) != 2:
        raise InputError("give two data sets, or one folder that holds cnr-ext and pklot")
    first, second = (read_datasets([path]) for path in data)
    extras = read_datasets(extra)
    names = [path.resolve().name for path in data]
    if names[0] == names[1]:
        names = [str(path) for path in data]
    return [
        _direction(names[0], first, second, extras),
        _direction(names[1], second, first, extras),
    ]


def _direction(
    target: str,
    cameras: list[LabelledCamera],
    sources: list[LabelledCamera],
    extras: list[LabelledCamera],
) -> Direction:
    records = [camera.record for camera in (*sources, *extras)]
    if leaked := [camera.name for camera in cameras if camera.is_among(records)]:
        raise InputError(f"{leaked[0]} is both a source and a target: the data sets must differ")
    # A data set with no days of its own, such as COCO, can still be a source.
    return Direction(target, [c for c in cameras if len(c.days) > WEEK], sources, extras)
