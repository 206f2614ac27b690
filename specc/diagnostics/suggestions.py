"""What the author may have meant."""

from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_NAME = 100  # matching is quadratic in the length, and no typo is longer


def did_you_mean(word: str, options: Iterable[str]) -> str | None:
    by_folded = {option.lower(): option for option in reversed(list(options))}
    close = get_close_matches(word.lower()[:_LONGEST_NAME], by_folded, n=1, cutoff=0.65)
    return f"did you mean `{by_folded[close[0]]}`?" if close else None


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [f"`{name}`" for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return (", ".join(shown[:most]) or "none") + rest


def suggest(word: str, options: Iterable[str], what: str = "the choices") -> str:
    """The closest option, or else all of them."""
    options = list(options)
    return did_you_mean(word, options) or f"{what} are: {listing(options)}"
