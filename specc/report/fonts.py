"""Type for PNG and PDF, even in a container that has no fonts: there the one inside Pillow stands in."""

import html
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from resvg_py import svg_to_bytes

FAMILIES = "Arial,Helvetica,Liberation Sans,DejaVu Sans,Noto Sans,Aileron,sans-serif"


@contextmanager
def spare_font() -> Iterator[Path]:
    from PIL import ImageFont

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = Path(folder, "Aileron.ttf")
        file.write_bytes(ImageFont.load_default(12).font_bytes)  # type: ignore[union-attr]
        yield file


@contextmanager
def spare_font_in_fontconfig() -> Iterator[None]:
    """Graphviz finds its fonts through Fontconfig, which reads its settings once."""
    before = dict(os.environ)
    with spare_font() as font:
        settings, folder = font.with_name("fonts.conf"), html.escape(str(font.parent))
        settings.write_text(
            f"<fontconfig><dir>{folder}</dir><cachedir>{folder}</cachedir></fontconfig>", "utf-8"
        )
        os.environ["FONTCONFIG_FILE"] = str(settings)
        try:
            yield
        finally:
            del os.environ["FONTCONFIG_FILE"]
            os.environ.update(before)


def machine_has_fonts() -> bool:
    """Whether a letter leaves a mark."""
    start = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text y="9" font-family="{FAMILIES}">'
    )
    return svg_to_bytes(f"{start}M</text></svg>") != svg_to_bytes(f"{start}</text></svg>")
