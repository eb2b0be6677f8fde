"""XML as mere data: no entity is expanded, and nothing is fetched."""

from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree


def parse_xml(content: str | bytes, path: Path) -> Element:
    """The root element of what was read from `path`."""
    try:
        return ElementTree.fromstring(content.lstrip())  # type: ignore[no-any-return]
    except DefusedXmlException:
        raise ValueError(
            f"{path} declares an XML entity. Entities are never expanded: write out their text."
        ) from None
    except ElementTree.ParseError as error:
        raise ValueError(f"{path} is not valid XML: {error}.") from None
