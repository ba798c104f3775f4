"""The columns of the spreadsheet, and which of them may leave the operator's computer.

The command imports this, and the dashboard fetches it. Both read the file themselves, and send
only the columns in `SENT`.
"""

MAX_ROWS = 2000
MAX_CELL_CHARACTERS = 1000

# Each column's other headings. Case and punctuation make no difference.
SENT = {
    "lot": ("car park", "parking lot"),
    "lot_id": (),
    "lot_name": (),
    "timezone": ("time zone",),
    "latitude": ("lat",),
    "longitude": ("lon", "lng", "long"),
    "district": (),
    "placement": ("on or off street",),
    "address": ("street address",),
    "opening_hours": ("hours",),
    "charging_hours": (),
    "time_limit_minutes": ("time limit", "time limit min"),
    "camera": (),
    "camera_id": ("id",),
    "camera_name": ("name", "display name"),
    "days": (),
    "site": (),
}
KEPT = {
    "source": ("url", "camera url", "rtsp url", "stream", "stream url", "camera address"),
    "user": ("username", "user name", "login"),
    "password": ("source password", "camera password"),
}
HEADINGS = {
    heading: column
    for column, others in (SENT | KEPT).items()
    for heading in (column.replace("_", " "), *others)
}
# A camera's address in a column that is sent, as after a slip of one cell. It means the same in
# JavaScript.
LOOKS_LIKE_SOURCE = r"://|:[^ :@]*@|@[\w.:-]+/|@\d+\.\d|[?&]\w+="
