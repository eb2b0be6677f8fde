"""Maps as text. This tells the forms apart, and hands their rows on."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from bellgym.core.arrays import Ints
from bellgym.envs.grid import table_rows
from bellgym.envs.grid.cells import Row, tiles_of
from bellgym.envs.grid.layout import FREE, MAX_SIDE, WALL, check_size
from bellgym.envs.grid.legend import UNKNOWN, Legend, Name, name_of
from bellgym.envs.grid.letter_rows import letter_rows, stripped_rows

_MOVINGAI: dict[Name, int] = {**dict.fromkeys(".GS", FREE), **dict.fromkeys("@OTW", WALL)}
_HEADER = re.compile(
    r"\s*type\s+\w+\s+(?:(?:height\s+(\d{1,9})|width\s+(\d{1,9}))\s+){2}map[ \t]*\n", re.IGNORECASE
)
_XML = re.compile(r"\s*<(\?xml|!--|!doctype|robot|sdf|svg|mujoco|html)", re.IGNORECASE)


def parse_map(
    text: str, given_legend: object = None, source: str = "layout", quoted: bool = False
) -> Ints:
    """The tiles of a text, which is `quoted` if each line was given as a string of its own."""
    text = text.removeprefix("\ufeff").replace("\xa0", " ")
    text = text.replace("\r\n", "\n") if "\r" in text else text
    if not text or text.isspace():
        raise ValueError(f"{source} holds no map.")
    if _XML.match(text):
        raise ValueError(
            f"{source} is XML, such as a URDF, and not a map. An arm is described by a scene, "
            "whose arm.urdf names the file; a drawing of a map has to be saved as a PNG."
        )
    if text[:1000].lstrip()[:4].lower() == "type":
        return _parse_movingai(text, Legend(given_legend, _MOVINGAI), source)
    legend = Legend(given_legend)
    if table_rows.is_bracketed(text, legend):
        return _table_tiles(table_rows.bracketed_rows(text, source), legend, source)
    lines = table_rows.without_comments(_lines(text, source), legend)
    if separator := table_rows.separator_of(lines, legend):
        rows = table_rows.separated_rows(lines, separator, source)
        return _table_tiles(table_rows.without_labels(rows, legend, source), legend, source)
    return tiles_of(letter_rows(lines, legend, source, quoted), legend, source)


def _lines(text: str, source: str) -> list[str]:
    lines = text.split("\n", 10 * MAX_SIDE)
    if "\n" in lines[-1]:
        raise ValueError(f"{source} has too many lines for a map of at most {MAX_SIDE} rows.")
    table_rows.check_line_length(max(lines, key=len), source)
    return lines


def _table_tiles(rows: Iterator[Row], legend: Legend, source: str) -> Ints:
    """The items of a table are its cells, unless each is a whole row, as in ["S.", ".G"]."""

    def is_whole_row(item: str) -> bool:
        name = name_of(item)
        return isinstance(name, str) and len(name) > 1 and legend.tile(item) == UNKNOWN

    head = list(islice(rows, 2))
    items = [[item for item in row.cells if item] for row in head]
    is_list = len(head) == 1 or all(len(one) == 1 for one in items)
    if is_list and any(map(is_whole_row, chain(*items))):
        lines = [item for row in chain(head, rows) for item in row.cells if item]
        if len(set(map(len, lines))) == 1:
            return tiles_of(letter_rows(lines, legend, source, quoted=True), legend, source)
        raise ValueError(f"{source} is ragged: it lists rows of letters that differ in length.")
    return tiles_of(chain(head, rows), legend, source)


def _parse_movingai(text: str, legend: Legend, source: str) -> Ints:
    header = _HEADER.match(text)
    if not header or None in header.groups():
        raise ValueError(
            f'{source} must begin with the lines "type octile", "height H", "width W" and "map".'
        )
    height, width = map(int, header.groups())
    check_size(height, width)
    rows = stripped_rows(_lines(text[header.end() :], source), header.group().count("\n") + 1)
    tiles = tiles_of(rows, legend, source)
    if tiles.shape != (height, width):
        raise ValueError(
            f"{source} declares height {height} and width {width}, but has {tiles.shape[0]} rows "
            f"of {tiles.shape[1]} cells."
        )
    return tiles
