"""The models that can be chosen by name."""

TEACHERS = ("default", "paper")
STUDENTS = ("default", "paper-custom", "paper-mobilenet")


def check_student_name(name: str) -> None:
    from parkstill_core.errors import InputError  # Slow to import, and `--help` lists the names.

    if name not in STUDENTS:
        raise InputError(f"there is no student called {name!r}: choose from {', '.join(STUDENTS)}")
