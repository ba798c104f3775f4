"""The server's answers, laid out for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any


def print_table(items: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    rows = [list(columns), *([_cell(item[column]) for column in columns] for item in items)]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())


def print_camera(camera: Mapping[str, Any], releases: Sequence[Mapping[str, Any]]) -> None:
    progress, training = camera["progress"], camera["last_training"]
    lines = [
        ("Camera", f"{camera['id']}, in lot {camera['lot']}"),
        ("State", camera["state"]),
        ("Layout version", camera["layout_version"]),
        ("Last contact", camera["last_contact_at"]),
        ("Days", f"{progress['days_labelled']} with labelled frames, {camera['days']} needed"),
        (
            "Frames",
            "{frames_labelled} labelled, {frames_waiting} waiting, "
            "{frames_unusable} unusable".format_map(progress),
        ),
        (
            "Confident labels",
            "{confident_occupied} occupied, {confident_empty} empty".format_map(progress),
        ),
    ]
    if training:
        verdict = "passed" if training["gate"]["passed"] else "refused"
        lines.append((f"Gate {verdict}", training["gate"]["reason"]))
    for release in releases:
        current = ", current" if release["current"] else ""
        lines.append((f"Release {release['number']}", f"{release['created_at']}{current}"))
    lines += [(f"Fault: {fault['code']}", fault["detail"]) for fault in camera["faults"]]
    for job in camera["failing_jobs"]:
        mend = f" Mend that, then run `parkstill camera retry {camera['id']}`." * job["stopped"]
        state = "stopped" if job["stopped"] else "failing"
        lines.append((f"Job {job['job']} {state}", f"{job['reason']}.{mend}"))
    if camera["set_aside"] or camera["dropped"]:
        lines.append(
            ("Agent's outbox", "{set_aside} set aside, {dropped} dropped".format_map(camera))
        )
    for label, value in lines:
        print(f"{label:<18} {_cell(value)}")


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    text = f"{value:.2f}" if isinstance(value, float) else str(value)
    # Text from a device must not carry escape sequences to the operator's terminal.
    return "".join(character if character.isprintable() else " " for character in text)
