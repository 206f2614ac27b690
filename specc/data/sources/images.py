"""Opening image files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import PIL.Image
from PIL import ExifTags, ImageOps

from specc.data.sources.paths import shown
from specc.diagnostics import Position, error

# PIL hands some other formats to outside programs, whatever the file's name says.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "PPM")
_DAMAGE = (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError)


def plain_size(path: str) -> list[int] | None:
    """The height and width of an upright PNG or JPEG file that every decoder reads alike; else None."""
    with suppress(*_DAMAGE), PIL.Image.open(path, formats=("JPEG", "PNG")) as image:
        # Looking for a PNG file's EXIF would decode it, unless that comes before the pixels.
        turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) != 1
        if image.mode in ("L", "RGB", "RGBA") and not turned and "transparency" not in image.info:
            return [image.height, image.width]
    return None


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
