"""Other libraries' exceptions, cut down to what helps a user."""

import linecache
import re
import traceback
from collections.abc import Iterable
from pathlib import Path

from specc.diagnostics.records import Position

_LONGEST = 400


def first_sentence(failure: BaseException) -> str:
    """The gist of an exception, without Keras's and TensorFlow's wrapping and lists of arguments."""
    text = str(failure)
    if emphasised := re.findall(r"\x1b\[1m(.*?)(?:\x1b\[0m|$)", text, re.DOTALL):
        text = emphasised[-1]
    text = re.sub(r'(?s).*Detected at node .*File "[^\n]*\n+', "", text)  # where a graph was traced
    text = text.rpartition("Error encountered:")[2].split("Arguments received by")[0]
    text = re.sub(r" for '\{\{node .*?\}\}.*? with input shapes", " for shapes", text, flags=re.DOTALL)
    text = re.sub(r"Input \d+ .*? is incompatible with the layer: |Full shape received: .*", "", text)
    text = " ".join(re.sub(r"\{\{function_node .*?\}\}", "", text).split()) or type(failure).__name__
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."


def line_of_code(failure: BaseException, files: Iterable[Path]) -> Position | None:
    """The innermost line of `files` that `failure` came through. For traced code, only its text tells."""
    as_given = {str(path.resolve()): path for path in files}
    frames = re.findall(r'File "(.+?)", line (\d+)', "".join(traceback.format_exception(failure)))
    for name, number in reversed(frames):
        if path := as_given.get(name):
            line = linecache.getline(name, int(number)).rstrip()
            indent = len(line) - len(line.lstrip())
            return Position(str(path), int(number), indent + 1, len(line) - indent, line)
    return None
