"""Spreadsheets for both readers: the command's and the dashboard's."""

import io
import re
import zipfile
from datetime import date, time, timedelta

from openpyxl import Workbook

PASSWORD = 'p@ss/w#rd, "ü\\'
ROWS = [
    ["Lot", "Lat.", "Lng", "Time limit", "Camera", "Notes", "Source", "User", "Password"],
    ["Città", 45.7, 9.66, "1:30", "Pole 7 Süd", "x", "rtsp://10.0.0.7/s", "a b", PASSWORD],
    ["Città", "", "", "", 12, "", "http://admin:inline-secret@10.0.0.8/j?x=1", "", ""],
    ["Harbour", "", "", "", "Quay", "", "rtsp://viewer@10.0.0.9", "", 123456],
    ["Harbour", "", "", "", "Pusher", "", "", "", ""],
]


def as_csv(rows, separator=",", end="\n"):
    def cell(value):
        text = str(value)
        return '"' + text.replace('"', '""') + '"' if set(text) & {separator, '"'} else text

    return "".join(separator.join(map(cell, row)) + end for row in rows).encode()


def as_xlsx(*sheets, hidden=()):
    book = Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet()
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def rezipped(data, change):
    """The workbook with `change(name, content)` in place of each member."""
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)), zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _with_limit(limit):
    return [ROWS[0], [*ROWS[1][:3], limit, *ROWS[1][4:]], *ROWS[2:]]


def _in_sheet(old, new):
    return rezipped(
        as_xlsx(ROWS), lambda name, xml: xml.replace(old, new) if "sheet1" in name else xml
    )


def _as_excel_saves(data):
    """With its text in one table for the workbook, and each text in two runs of a font."""
    texts, main = [], "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    link = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    additions = {
        "xl/_rels/workbook.xml.rels": f'<Relationship Id="s" Type="{link}" Target="texts.xml"/>',
        "[Content_Types].xml": f'<Override PartName="/xl/texts.xml" ContentType="{kind}"/>',
    }

    def share(cell):
        texts.append(
            f"<si><r><t>{cell[1][0]}</t></r><r><rPr><b/></rPr><t>{cell[1][1:]}</t></r></si>"
        )
        return f't="s"><v>{len(texts) - 1}</v>'

    def change(name, xml):
        start, end = re.sub('t="inlineStr"><is><t>(.*?)</t></is>', share, xml.decode()).rsplit(
            "<", 1
        )
        return f"{start}{additions.get(name, '')}<{end}"

    with zipfile.ZipFile(saved := io.BytesIO(rezipped(data, change)), "a") as book:
        book.writestr("xl/texts.xml", f'<sst xmlns="{main}">{"".join(texts)}</sst>')
    assert texts
    return saved.getvalue()


SAME = {
    "semicolons": b"\xef\xbb\xbf" + as_csv(ROWS, ";", "\r\n"),
    "tabs": as_csv([[cell.upper() for cell in ROWS[0]], *ROWS[1:]], "\t", "\r"),
    "reversed": as_csv([row[::-1] for row in ROWS]),
    "xlsx": as_xlsx(ROWS),
    "shared strings": _as_excel_saves(as_xlsx(ROWS)),
    "second sheet": as_xlsx([["Read me"]], ROWS, ROWS, hidden=[2]),
    "time of day": as_xlsx(_with_limit(time(1, 30))),
    "duration": as_xlsx(_with_limit(timedelta(minutes=90))),
    "long float": _in_sheet(b"<v>45.7</v>", b"<v>45.700000000000003</v>"),
    "wrong size": _in_sheet(b'ref="A1:I5"', b'ref="A1:A1"'),
}
TITLED = [["Cameras, spring"], [], *ROWS[:2], [], ROWS[0], *ROWS[2:], [""] * 5 + ["a note"]]
OTHERS = {
    "titled": as_csv(TITLED),
    "titled xlsx": as_xlsx(TITLED),
    "odd cells": as_xlsx([["Lot", "Camera"], [True, date(2026, 1, 2)], ["#N/A", 0.5]]),
}
REFUSED = {
    "no row has the headings": b"Name,URL\nGate,rtsp://x\n",
    "no row under its headings": b"Lot,Camera\n",
    "two headings mean source": b"Lot,URL,Source\na,b,c\n",
    "row 2 has a quotation mark out of place": b'Lot,Camera,Notes\na,b,"5 m\nc,d,\n',
    "or as CSV UTF-8": "Lot,Camera\nCittà,Gate\n".encode("cp1252"),
    "several sheets have the headings": as_xlsx(ROWS, ROWS),
    "damaged, or is not XLSX": as_xlsx(ROWS)[:-900],
    "is not XLSX": _in_sheet(b"</sheetData>", b""),
    "over 2,000 rows": b"Lot,Camera\n" + b"a,b\n" * 2001,
    "over 4 MB": b"\n" * (4 * 2**20 + 1),
    "over 10 MB unpacked": _in_sheet(b"<sheetData>", b"<sheetData>" + b" " * 10 * 2**20),
}
BAD_ROWS = {
    "a,rtsp://u:sec,ret@h/s,,,b": "more cells than the headings",
    "a,,,,rtsp://u:secret@h/s": "looks like a camera's address",
    "a,rtsp://h/s,u,sec,ret,b": "more cells than the headings",
    "a,10.0.0.1/?pwd=secret,,,b": "start it with rtsp://",
    "a,rtsp://h/s,,secret,b": "a password, and no user",
    "a,rtsp://u:secret@h/s,u,secret,b": "not in both",
    "a,,u,secret,b": "and no source",
    'a,rtsp://h/s,u,"sec\nret",b': "a line break",
    "a,,,," + "secret" * 200: "over 1,000 characters",
}
WITH_BAD_ROWS = "\n".join(["Lot,Source,User,Password,Camera", *BAD_ROWS]).encode()
