"""One exception tree. A message is one line that names the cause, fit to show to a user."""

from typing import TYPE_CHECKING

from parkstill_core.validation import describe_problem

if TYPE_CHECKING:
    from pydantic import ValidationError


class ParkstillError(Exception):
    pass


class InputError(ParkstillError):
    """What was given cannot be used, and giving it again will not help."""


class TooLargeError(InputError):
    """The input is past a stated limit."""


class AmbiguousDateError(InputError):
    """The order of a date's day, month and year is not known."""


class ImageError(InputError):
    pass


class DamagedPictureError(ImageError):
    """A video's picture lost data, or is built on one that did. Later ones may be whole."""

    def __init__(self) -> None:
        super().__init__("the video is damaged: data was lost between the camera and here")


class LayoutError(InputError):
    pass


class NotALayoutError(LayoutError):
    """The file is of no kind that holds a layout, so the message lists those that do."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}. Accepted are JSON or YAML with polygons or boxes (also COCO, LabelMe and "
            "Ultralytics), rows of corners or boxes as text or CSV, YOLO labels, CVAT or PKLot "
            "XML, and a mask picture"
        )


class PictureSizeError(LayoutError):
    """The file would do, if the size of the picture that it was drawn on were given."""


class TableError(InputError):
    pass


class ModelError(InputError):
    pass


def first_problem(error: ValidationError) -> str:
    """A validation failure in one line."""
    return describe_problem(error.errors()[0])
