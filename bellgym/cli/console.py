"""Printing where there are no arrows or Greek letters, as in redirected output on Windows."""

import codecs
import io
import sys
import unicodedata

_STAND_IN = "bellgym-stand-in"
_SIGNS = {
    "←": "<",
    "↑": "^",
    "→": ">",
    "↓": "v",
    "↖": "<^",
    "↗": "^>",
    "↙": "<v",
    "↘": "v>",
    "·": "*",
    "×": "x",
    "−": "-",
    "–": "-",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "∞": "inf",
    "√": "sqrt",
    "²": "^2",
    "′": "'",
    "…": "...",
    "°": " deg",
    "µ": "u",
    "λ": "lambda",  # Unicode spells it "lamda".
}


def _in_ascii(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if "α" <= character.lower() <= "ω":
        name = unicodedata.name(character).split()[-1]
        return name.title() if character.isupper() else name.lower()
    return character.encode("ascii", "backslashreplace").decode()


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


codecs.register_error(_STAND_IN, _stand_in)


def spell_out_missing_characters() -> None:
    """From now on, print `gamma` for γ, `>` for → and so on, if the console lacks them."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_STAND_IN)


def as_printed(text: str) -> str:
    """`text` as standard output will show it, for those who need its width."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, _STAND_IN).decode(encoding)
