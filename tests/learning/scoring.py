"""How a student does on a real camera's frames."""

import csv

from parkstill_core.inference.student import Student
from parkstill_core.wire.status import statuses_of


def shares(model, folder, layout, shots):
    """Returns the shares wrong and unknown, against the folder's true labels."""
    with (folder / "truth.csv").open() as file:
        truth = {(row["frame"], row["space_id"]): row["status"] for row in csv.DictReader(file)}
    student = Student(model)
    outcomes = [
        status if status == "unknown" else truth[shot.name, space_id] == status
        for shot in shots
        for space_id, status in zip(
            layout.space_ids, statuses_of(student.judge(shot.pixels(), layout)), strict=True
        )
        if (shot.name, space_id) in truth
    ]
    assert len(outcomes) > 6000
    return outcomes.count(False) / len(outcomes), outcomes.count("unknown") / len(outcomes)
