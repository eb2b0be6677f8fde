"""The figure that all our pictures are drawn on."""

import io
from typing import Any

import matplotlib.axes
import matplotlib.figure


class Figure(matplotlib.figure.Figure):
    """Matplotlib's figure, which a notebook shows even if pyplot has never been imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        """Twice as fine as it is shown, which keeps it sharp on any screen."""
        self.savefig(picture := io.BytesIO(), format="png", dpi=160)
        return picture.getvalue(), {"width": round(80 * self.get_figwidth())}


class ShownAxes(matplotlib.axes.Axes):
    """Axes that show their figure in a notebook, for functions that return axes."""

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]] | None:
        return self.figure._repr_png_() if isinstance(self.figure, Figure) else None
