"""Opening image files."""

from collections.abc import Iterator
from contextlib import contextmanager

import PIL.Image
from PIL import ImageOps

from specc.data.sources.paths import shown
from specc.diagnostics import Position, error

# PIL hands some other formats to outside programs, whatever the file's name says.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM")
_DAMAGE = (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError)


@contextmanager
def open_image(path: str) -> Iterator[PIL.Image.Image]:
    """The image, turned the way up that its camera recorded."""
    try:
        with PIL.Image.open(path, formats=_FORMATS) as image:
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except _DAMAGE as failure:
        reason = "it is of no known format" if isinstance(failure, PIL.UnidentifiedImageError) else failure
        message = f"this image cannot be read: {reason}"
        raise error("unreadable-file", message, Position(shown(path)), "replace it, or remove it") from None
