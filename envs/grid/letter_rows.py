"""Text with one letter for each cell, in which a space may be a free cell or mere margin."""

from bellgym.envs.grid.cells import Row
from bellgym.envs.grid.legend import Legend

_INDENT = 4
_IF_CELLS = 'or pass legend={" ": "."} if every space is a free cell'


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def stripped_rows(lines: list[str], first_line: int = 1) -> list[Row]:
    """The rows of a map in which blank lines and the spaces around a line mean nothing."""
    return [
        Row(letters, f"line {number}", _indent(line) + 1)
        for number, line in enumerate(lines, first_line)
        if (letters := line.strip())
    ]


def letter_rows(lines: list[str], legend: Legend, source: str, quoted: bool) -> list[Row]:
    """The rows of some lines, which are `quoted` if each was given as a string of its own."""
    rows = stripped_rows(lines)
    letters, told = "".join(row.cells for row in rows), " " in legend.given
    has_free_letter = legend.has_free_letter(letters)
    needs_spaces = not has_free_letter and sum(map(bool, lines)) > 1
    if not (told or needs_spaces or " " in letters):
        doubt = _spaces_that_fit(lines, rows)
        if not doubt:
            return rows
        if has_free_letter and not quoted and len({len(row.cells) for row in rows}) == 1:
            raise ValueError(
                f"{source}: the spaces in line {doubt} may be cells or not. Delete them, "
                f"{_IF_CELLS}."
            )
    if not told and _is_spread_out([row.cells for row in rows]):
        return [row._replace(cells=row.cells[::2]) for row in rows]
    if not told and _lost_first_indent(lines):
        if len({len(row.cells) for row in rows}) == 1 and _is_enclosed([x.cells for x in rows]):
            return rows
        raise ValueError(
            f"{source} has spaces before every row but the first, which may be cells or not. "
            f"Delete them, {_IF_CELLS}."
        )
    return _rows_with_spaces(lines, source, quoted or told, pads=told or not has_free_letter)


def _spaces_that_fit(lines: list[str], rows: list[Row]) -> int | None:
    """The number of a line whose spaces complete a rectangle, and so look like cells."""
    filled = [k for k, line in enumerate(lines) if line.strip()]
    lengths = {len(lines[k]) for k in filled}
    if len(lengths) > 1:
        return None
    if len({(row.first_column, len(row.cells)) for row in rows}) > 1:
        return next(k + 1 for k in filled if lines[k] != lines[k].strip())
    between = range(filled[0], filled[-1])
    return next((k + 1 for k in between if lines[k].isspace() and len(lines[k]) in lengths), None)


def _lost_first_indent(lines: list[str]) -> bool:
    """Whether this looks like an indented string after `str.strip()`."""
    first, *others = filled = [line for line in lines if line.strip()]
    is_ragged = len(set(map(len, filled))) > 1
    return is_ragged and _indent(first) + _INDENT <= min(map(_indent, others))


def _is_enclosed(block: list[str]) -> bool:
    """Whether letters go all round some spaces, so that whatever lies outside cannot matter."""
    border = block[0] + block[-1] + "".join(row[0] + row[-1] for row in block)
    return " " not in border and any(" " in row for row in block)


def _is_spread_out(block: list[str]) -> bool:
    """Whether an enclosed map has a space after each cell, as `print(*row)` writes it."""
    if len(set(map(len, block))) > 1 or any(row[1::2].strip() for row in block):
        return False
    return _is_enclosed([row[::2] for row in block])


def _rows_with_spaces(lines: list[str], source: str, verbatim: bool, pads: bool) -> list[Row]:
    """Spaces are cells. With `pads`, short rows get back those that an editor has stripped."""
    filled = [k for k, line in enumerate(lines) if line.strip()]
    left = min(_indent(lines[k]) for k in filled)
    right = max(len(lines[k].rstrip()) for k in filled)
    if verbatim or not _is_enclosed([lines[k].ljust(right)[left:right] for k in filled]):
        lengths = {len(lines[k]) for k in filled}
        # A string in triple quotes begins with a line break, and is indented like the code.
        is_indented = lines[filled[0]][0] == "\t" or (lines[0] == "" and left % _INDENT == 0)
        has_margin = left > 0 and not is_indented
        if not verbatim and (has_margin or (len(lengths) > 1 and max(lengths) > right)):
            raise ValueError(
                f"{source} has spaces {'before' if has_margin else 'after'} its outermost "
                f"letters, which may be cells or not. Delete them, {_IF_CELLS}."
            )
        left, right = 0 if has_margin else left, max(lengths)
    filled = [k for k, line in enumerate(lines) if line.strip() or len(line) == right]
    rows = []
    for k in range(filled[0], filled[-1] + 1):
        if not lines[k].strip() and len(lines[k]) < right:
            raise ValueError(
                f"{source}, line {k + 1} is blank, and may be a row of free cells or not. Delete "
                f"it, or fill it with {right - left} dots."
            )
        line = lines[k].ljust(right) if pads else lines[k]
        rows.append(Row(line[left:right], f"line {k + 1}", left + 1))
    return rows
