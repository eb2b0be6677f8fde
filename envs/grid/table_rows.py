"""Text whose cells are parted by something: as spreadsheets, NumPy, pandas and Python write it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from bellgym.envs.grid.cells import Row
from bellgym.envs.grid.layout import FREE, MAX_SIDE
from bellgym.envs.grid.legend import UNKNOWN, Legend, name_of

_NUMBERS = re.compile(r"[-+0-9.,;e\s]*", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#( |$|[A-Za-z][a-z])")  # but not a spreadsheet's #N/A or #REF!
_ONE_FLOAT = re.compile(r"[0-9]\.0+(e[-+]0+)?", re.IGNORECASE)
_OPENING = re.compile(r"\s*(\w+\s*=\s*)?([\w.]+\(\s*)?(?=[\[({])")
_INNERMOST = re.compile(r"[\[({]([^\[\](){}]*)[\])}]")
_CLOSING = re.compile(r"[\s,;\])}]*((dtype|shape)=.*\s*)?")
_NUMPY_SCALAR = re.compile(r"np\.(?:(?:u?int|float|str_|bytes_)\d*\(([^()]*)\)|(True|False)_)")
_QUOTED = re.compile(r"""b?'([^']*)'|b?"([^"]*)"|([^\s,]+)""")


def check_line_length(line: str, source: str) -> None:
    """Refuse a line that is far too long for a row, before it is split."""
    if len(line) > 32 * MAX_SIDE:
        raise ValueError(f"{source} has a line too long for a row of at most {MAX_SIDE} cells.")


def without_comments(lines: list[str], legend: Legend) -> list[str]:
    """A table of numbers, with blank lines for the header and footer that `np.savetxt` adds."""
    marked = {k for k, line in enumerate(lines) if _COMMENT.match(line)}
    others = [line for k, line in enumerate(lines) if k not in marked and line.strip()]
    if not (marked and others and all(map(_NUMBERS.fullmatch, others))):
        return lines
    if not any(digit in others[0] for digit in "0123456789"):
        return lines

    def is_comment(line: str) -> bool:
        return line.strip() == "#" or UNKNOWN in map(legend.tile, set(line) - set(",;\t"))

    return ["" if k in marked and is_comment(line) else line for k, line in enumerate(lines)]


def separator_of(lines: list[str], legend: Legend) -> str | None:
    """What parts the cells, if anything does. A symbol of the legend never does."""
    filled = [letters for line in lines if (letters := line.strip())]
    for mark in ("\t", ";", ","):  # Where semicolons part the cells, a comma is a decimal point.
        if mark not in legend.given and any(mark in line for line in filled):
            return mark
    if max(map(len, filled)) == 1 and all("\t" in line for line in lines if line.strip()):
        return "\t"  # Each row has one symbol, among empty cells.
    if all(map(_ONE_FLOAT.fullmatch, filled)) or filled[0].startswith('"'):
        return None if '"' in legend.given else ","  # A table with a single column.
    return " " if " " not in legend.given and _is_spaced(filled, legend) else None


def _is_spaced(lines: list[str], legend: Legend) -> bool:
    """Whether spaces only part the cells: each word is one symbol, and some symbol is free."""

    def is_number(word: str) -> bool:
        return not isinstance(name_of(word), str)

    if not any(" " in line for line in lines):
        return False
    words: set[str] = set()
    for line in lines:
        new = set(line.split()) - words
        if not all(len(x) == 1 or is_number(x) or legend.tile(x) != UNKNOWN for x in new):
            return False
        words |= new
    has_runs = any(len(word) > 1 and not word.strip("01") for word in words)  # as in "11  1"
    return FREE in map(legend.tile, words) or (all(map(is_number, words)) and not has_runs)


def separated_rows(lines: list[str], separator: str, source: str) -> Iterator[Row]:
    """The cells of each line that has any."""
    for number, line in enumerate(lines, 1):
        if not (line.strip() or (separator == "\t" and separator in line)):
            continue
        if separator == " ":
            yield Row(line.split(), f"line {number}")
            continue
        try:
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(f"{source}, line {number}: {error}.") from None
        yield Row(cells, f"line {number}")


def without_labels(rows: Iterable[Row], legend: Legend, source: str) -> Iterator[Row]:
    """A table without the numbers that pandas writes above the columns and before the rows."""
    rows = iter(rows)
    first = next(rows)
    has_corner = first.cells[:1] == [""]
    labels = first.cells[has_corner:]
    # With fewer than three columns, the labels are 0 and 1, which may as well be cells.
    is_counting = labels == [str(k) for k in range(len(labels))] and len(labels) > 2
    if not is_counting or not (has_corner or UNKNOWN in map(legend.tile, labels)):
        yield from chain([first], rows)
        return
    has_index = None
    for k, row in enumerate(rows):
        has_index = len(row.cells) > len(labels) if has_index is None else has_index
        if has_index and row.cells[0] != str(k):
            raise ValueError(
                f"{source}: {first.place} numbers the columns, but {row.place} does not begin "
                f"with its own number, {k}. Save the table without a header and an index."
            )
        yield Row(row.cells[has_index:], row.place, 1 + has_index)


def is_bracketed(text: str, legend: Legend) -> bool:
    """Whether the text begins like a printed list or array."""
    opening = _OPENING.match(text[:1000])
    return opening is not None and text[opening.end()] not in legend.given


def bracketed_rows(text: str, source: str) -> Iterator[Row]:
    """The rows of a printed list or array, which may each take several lines. Nothing is run."""
    text = _NUMPY_SCALAR.sub(r"\1\2", text)
    opening = _OPENING.match(text[:1000])
    if opening is None:
        raise ValueError(f"{source} holds no map.")
    if "..." in text and "'" not in text and '"' not in text:
        raise ValueError(f'{source} has "..." where NumPy left cells out. Save it with np.save.')
    position, count = opening.end(), 0
    for match in _INNERMOST.finditer(text, position):
        between = text[position : match.start()]
        depth = sum(map(between.count, "[({"))
        if between.strip(" \t\n,[({") or depth > (count == 0):
            break
        for cells in [match[1]] if "'" in match[1] or '"' in match[1] else match[1].split(";"):
            count += 1
            check_line_length(cells, source)
            yield Row(_items(cells), f"row {count}")
        position = match.end()
    if not count or not _CLOSING.fullmatch(text, position):
        raise ValueError(
            f"{source} begins like a list, but is not a plain list of rows: see "
            f"{text[position : position + 30].strip()!r}."
        )


def _items(text: str) -> list[str]:
    if "'" in text or '"' in text:
        return ["".join(groups) for groups in _QUOTED.findall(text)]
    return text.replace(",", " ").split()
