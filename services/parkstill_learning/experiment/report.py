"""The experiment's results as the paper's tables and figures."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from matplotlib.figure import Figure
from rich.markup import escape
from rich.table import Table

from parkstill_core.text.tables import as_text
from parkstill_learning.experiment.plan import TRUTH, WEEK
from parkstill_learning.experiment.protocol import Result
from parkstill_learning.experiment.runner import Experiment
from parkstill_learning.labels.frames import CONFIDENT

Row = dict[str, Any]
_COLOURS = {"default": "#0072b2", "paper-custom": "#d55e00", "paper-mobilenet": "#009e73"}


def write_report(experiment: Experiment, results: Sequence[Result], folder: Path) -> list[Table]:
    """Writes a CSV for each table, and the plot. Returns the tables for the terminal."""
    swept = [r for r in results if experiment.is_swept(r.camera, r.seed)]
    curves = _by_days(swept)
    tables = {
        "table3": ("Table III: accuracy from day 8", _before_and_after(results)),
        "doubt": ("Wrong and unknown from day 8", _with_doubt(results)),
        "labels": ("Seven days of labels above 0.9", _label_quality(results)),
        "table4": ("Table IV: thresholds, on the swept cameras", _by_threshold(swept)),
    }
    _write_csv(folder / "results.csv", [result.model_dump() for result in results])
    _write_csv(folder / "days.csv", curves)
    for name, (_, rows) in tables.items():
        _write_csv(folder / f"{name}.csv", rows)
    if curves:
        _plot(curves, swept).savefig(folder / "days.png", dpi=110, metadata={"Software": None})
    return [_table(title, rows) for title, rows in tables.values() if rows]


def _before_and_after(results: Sequence[Result]) -> list[Row]:
    usual = [r for r in results if _is_usual(r) and r.days in (0, 3, WEEK)]
    groups = _grouped(usual, lambda r: (r.target, r.teacher, r.student, r.days))
    if len({r.target for r in usual}) > 1:
        groups |= _grouped(usual, lambda r: ("weighted", r.teacher, r.student, r.days))
    return [
        {
            "target": target,
            "model": student or f"{teacher} teacher",
            "days": days if student else "",
            **_accuracy(group),
        }
        for (target, teacher, student, days), group in groups.items()
    ]


def _with_doubt(results: Sequence[Result]) -> list[Row]:
    usual = [r for r in results if _is_usual(r) and r.days in (0, WEEK)]
    rows: list[Row] = []
    for (target, teacher, student, days), group in _grouped(
        usual, lambda r: (r.target, r.teacher, r.student, r.days)
    ).items():
        tested, occupied = sum(r.tested_from_8 for r in group), sum(r.occupied for r in group)
        rows.append(
            {
                "target": target,
                "model": student or f"{teacher} teacher",
                "days": days if student else "",
                "wrong": _percent(sum(r.firm_wrong for r in group), tested),
                "unknown": _percent(sum(r.unknown for r in group), tested),
                "empty_found": _percent(sum(r.empty_found for r in group), tested - occupied),
                "occupied_found": _percent(sum(r.occupied_found for r in group), occupied),
            }
        )
    return rows


def _percent(part: int, whole: int) -> float:
    return round(100 * part / max(1, whole), 2)


def _label_quality(results: Sequence[Result]) -> list[Row]:
    week = [r for r in results if _is_usual(r) and r.days == WEEK and r.labels]
    rows: list[Row] = []
    for (target, student), group in _grouped(week, lambda r: (r.target, r.student)).items():
        used = sum(r.used for r in group)
        gated = [r.gate == "passed" for r in group if r.gate]
        rows.append(
            {
                "target": target,
                "student": student,
                "eligible": round(100 * used / sum(r.labels for r in group), 1),
                "wrong": _percent(sum(r.wrong for r in group), used),
                "gate_passed": f"{sum(gated)} of {len(gated)}" if gated else "",
            }
        )
    return rows


def _by_threshold(swept: Sequence[Result]) -> list[Row]:
    week = [r for r in swept if r.days == WEEK and r.student != "paper-mobilenet"]
    groups = _grouped(
        week, lambda r: (r.target, r.student, "true" if r.teacher == TRUTH else str(r.threshold))
    )
    rows: list[Row] = []
    for (target, student, threshold), group in sorted(groups.items()):
        seeds = len({r.seed for r in group})
        rows.append(
            {
                "target": target,
                "student": student,
                "threshold": threshold,
                **_accuracy(group),
                "used": round(sum(r.used for r in group) / seeds),
                "wrong": round(sum(r.wrong for r in group) / seeds),
            }
        )
    return rows


def _by_days(swept: Sequence[Result]) -> list[Row]:
    tuned = [r for r in swept if _is_usual(r) and r.days and r.tested_from_15]
    return [
        {"target": target, "student": student, "days": days, **_accuracy(group, from_15=True)}
        for (target, student, days), group in sorted(
            _grouped(tuned, lambda r: (r.target, r.student, r.days)).items()
        )
    ]


def _plot(curves: Sequence[Row], swept: Sequence[Result]) -> Figure:
    targets = list(dict.fromkeys(row["target"] for row in curves))
    figure = Figure(figsize=(5.2 * len(targets), 4), layout="constrained")
    for index, target in enumerate(targets, 1):
        axes = figure.add_subplot(1, len(targets), index)
        own = [r for r in swept if r.target == target]
        for student, colour in _COLOURS.items():
            rows = [row for row in curves if (row["target"], row["student"]) == (target, student)]
            if rows:
                days, accuracy = ([row[name] for row in rows] for name in ("days", "accuracy"))
                axes.plot(days, accuracy, "o-", color=colour, label=f"{student} student")
        teachers = _grouped((r for r in own if not r.student), lambda r: (r.teacher,))
        for (teacher,), group in teachers.items():
            level = _accuracy(group, from_15=True)["accuracy"]
            colour = _COLOURS.get(teacher, "grey")
            axes.axhline(level, linestyle="--", color=colour, label=f"{teacher} teacher")
        cameras = {r.camera for r in own}
        axes.set_title(f"Unseen: {cameras.pop() if len(cameras) == 1 else target}")
        axes.set(xlabel="Days of pseudo-labels", ylabel="Accuracy from day 15 (%)")
        axes.grid(alpha=0.3)
    handles, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)
    return figure


def _is_usual(result: Result) -> bool:
    return result.teacher != TRUTH and result.threshold in (None, CONFIDENT)


def _grouped(
    results: Iterable[Result], key: Callable[[Result], tuple[Any, ...]]
) -> dict[tuple[Any, ...], list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def _accuracy(results: Sequence[Result], from_15: bool = False) -> Row:
    """In percent: cameras weighted by their test samples, then the seeds' mean and deviation."""
    seeds = []
    for own in _grouped(results, lambda r: (r.seed,)).values():
        right = sum(r.right_from_15 if from_15 else r.right_from_8 for r in own)
        tested = sum(r.tested_from_15 if from_15 else r.tested_from_8 for r in own)
        seeds.append(100 * right / max(1, tested))
    deviation = round(stdev(seeds), 2) if len(seeds) > 1 else ""
    return {"accuracy": round(mean(seeds), 2), "deviation": deviation}


def _write_csv(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(rows[:1])  # A row's keys are the header.
        for row in rows:
            writer.writerow("" if cell is None else as_text(str(cell)) for cell in row.values())


def _table(title: str, rows: Sequence[Row]) -> Table:
    table = Table(*rows[0], title=title)
    for row in rows:
        table.add_row(*(escape(str(cell)) for cell in row.values()))
    return table
