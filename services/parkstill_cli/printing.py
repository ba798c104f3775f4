"""Prints the server's answers for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parkstill_cli.client.models import (
        CameraOverview,
        CheckScores,
        ListedCamera,
        Release,
        Waiting,
    )

_ORIGINS = {None: None, "drawn": "drawn", "accepted": "accepted", "found": "found, not checked"}


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Prints rows in aligned columns."""
    lines = [list(header), *(list(map(_cell, row)) for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=False)).rstrip())


def print_fields(models: Iterable[object], names: Sequence[str]) -> None:
    """Prints a table of the named fields, with a row for each model."""
    print_table(names, ([getattr(model, name) for name in names] for model in models))


def lots_in_words(limit: list[str] | None) -> str:
    """Words the lots that a person or a key is limited to."""
    return "all" if limit is None else ", ".join(limit) or "none"


def print_cameras(cameras: Iterable[ListedCamera]) -> None:
    names = ["id", "lot", "state", "release", "last_contact_at"]
    rows = (
        [
            *(getattr(camera, name) for name in names),
            _ORIGINS[camera.layout_origin],
            [problem.code for problem in camera.problems] or None,
            camera.name,
        ]
        for camera in cameras
    )
    print_table([*names, "spaces", "problems", "name"], rows)


def print_camera(camera: CameraOverview, releases: Sequence[Release], waiting: Waiting) -> None:
    """Prints a camera's progress, releases and problems, one to a line."""
    progress, is_live = camera.progress, camera.serving == "release"
    lines = [
        ("Camera", f"{camera.id}, in lot {camera.lot}"),
        ("Name", camera.name),
        ("State", camera.state),
        ("Serving", f"release {camera.release}" if is_live else camera.serving),
        ("Learning", camera.learning),
        ("Next", waiting.detail + f", {waiting.until}" * bool(waiting.until)),
        ("Layout version", camera.layout_version),
        ("Spaces", _ORIGINS[camera.layout_origin] or "being found"),
        ("Last contact", camera.last_contact_at),
        ("Days", f"{progress.days_labelled} with labelled frames, {camera.days} needed"),
        (
            "Frames",
            f"{progress.frames_labelled} labelled, {progress.frames_waiting} waiting, "
            f"{progress.frames_unusable} unusable",
        ),
        (
            "Confident labels",
            f"{progress.confident_occupied} occupied, {progress.confident_empty} empty",
        ),
    ]
    last = camera.last_training
    if (own := camera.release_training if is_live else last) and own.gate.passed:
        lines.append(("Gate passed", own.gate.reason))
    if last and not last.gate.passed:
        lines.append(("Gate refused", last.gate.reason))
    lines += [(f"Release {each.number}", "; ".join(_release_facts(each))) for each in releases]
    lines += [(f"Fault: {fault.code}", fault.detail) for fault in camera.faults]
    for job in camera.failing_jobs:
        advice = f" Mend that, then run `parkstill camera retry {camera.id}`." * job.stopped
        state = "stopped" if job.stopped else "failing"
        lines.append((f"Job {job.job} {state}", f"{job.reason}.{advice}"))
    if camera.set_aside or camera.dropped:
        lines.append(("Agent's outbox", f"{camera.set_aside} set aside, {camera.dropped} dropped"))
    print_lines(lines)


def print_lines(lines: Iterable[tuple[str, object]]) -> None:
    """Prints labelled values, one to a line."""
    for label, value in lines:
        print(f"{label:<18} {_cell(value)}")


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def accuracy_in_words(scores: CheckScores) -> str:
    interval = f" ({percent(scores.accuracy_low)} to {percent(scores.accuracy_high)})"
    return percent(scores.accuracy) + interval * bool(scores.marked)


def _release_facts(release: Release) -> Iterator[str]:
    yield (
        release.created_at
        + ", trained by itself" * release.automatic
        + ", current" * release.current
    )
    if release.gate_wrong is not None:
        wrong, unknown = percent(release.gate_wrong), percent(release.gate_unknown)
        yield f"at the gate {wrong} wrong and {unknown} unknown"
    if release.marked:
        yield f"accuracy {accuracy_in_words(release)}"


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    text = f"{value:.2f}" if isinstance(value, float) else str(value)
    # Text from a device must not carry escape sequences to the operator's terminal.
    return "".join(character if character.isprintable() else " " for character in text)
