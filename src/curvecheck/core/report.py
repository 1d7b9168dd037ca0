"""One self-contained HTML page for one or more results."""

import base64
import io
import os
from collections.abc import Callable, Sequence
from typing import Any

from curvecheck.core.files import replacing
from curvecheck.core.optional import installed_version
from curvecheck.core.summary import Summary, render

Section = tuple[Summary, Callable[[Any], Any] | None]
"""What to say, and a function that draws on the Axes it is given."""


def write_report(
    path: str | os.PathLike[str], sections: Sequence[Section], title: str | None = None
) -> None:
    drawn = [(summary, draw and _as_png(draw)) for summary, draw in sections]
    page = render(
        "report.html", title=title, sections=drawn, version=installed_version("curvecheck")
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _as_png(draw: Callable[[Any], Any]) -> str:
    from matplotlib.figure import Figure

    figure, image = Figure(figsize=(10, 4.8), layout="constrained"), io.BytesIO()
    draw(figure.subplots())
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()
