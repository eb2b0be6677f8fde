"""A set-up as the end of a link: `#grid=<code>`. The code is compressed JSON, in base 64."""

import base64
import zlib
from typing import Any

import msgspec

#: A server tries this port first, so that a link from one computer also opens on the next.
USUAL_PORT = 8642
_MOST_BYTES = 2**20


def encode(setup: dict[str, Any]) -> str:
    """The code of a set-up."""
    return base64.urlsafe_b64encode(zlib.compress(msgspec.json.encode(setup))).decode().rstrip("=")


def decode(code: str) -> dict[str, Any]:
    """The set-up of a code."""
    try:
        packed = base64.urlsafe_b64decode(code + "==")
        text = zlib.decompressobj().decompress(packed, _MOST_BYTES)
        return msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError, zlib.error, msgspec.DecodeError):
        raise ValueError("This link is damaged. Check that all of it was copied.") from None
