"""XML as mere data: no entity is expanded, and nothing is fetched."""

from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException, sax


class _Elements(ContentHandler):
    """Keeps tags as they are written. Robots' files declare their namespaces at whim."""

    def __init__(self) -> None:
        super().__init__()
        self.tree = TreeBuilder()

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.tree.start(name, dict(attrs))

    def endElement(self, name: str) -> None:
        self.tree.end(name)


def parse_xml(content: bytes, path: Path) -> Element:
    """The root element of what was read from `path`, with its attributes but without text."""
    try:
        # Python's parser skips a DTD that lies elsewhere, so naming one does no harm.
        sax.parseString(content.lstrip(), elements := _Elements(), forbid_external=False)
    except DefusedXmlException:
        raise ValueError(
            f"{path} declares an XML entity. Entities are never expanded: write out their text."
        ) from None
    except SAXParseException as error:
        where = f"line {error.getLineNumber()}, column {error.getColumnNumber()}"
        raise ValueError(f"{path} is not valid XML: {error.getMessage()}, at {where}.") from None
    return elements.tree.close()
