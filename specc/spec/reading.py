"""From YAML or JSON text to nodes. PyYAML only finds the structure; the scalars follow YAML 1.2."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from specc.diagnostics import Collector, Position, SpeccError, error
from specc.spec.limits import MAX_BYTES
from specc.spec.nodes import Node, check_extent

_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
    ".inf": float("inf"),
    "-.inf": float("-inf"),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_BASED = re.compile(r"0o[0-7]{1,20}|0x[0-9a-fA-F]{1,15}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_QUOTE_IT = "inside `{...}` or `[...]`, YAML ends a value at a comma or a bracket; put quotes around it"


def read_text(path: Path, named_at: Position | None = None) -> str:
    position = named_at or Position(str(path))
    if not path.is_file():
        raise error("missing-file", f"there is no file `{path}`", position, "check the path")
    if path.stat().st_size > MAX_BYTES:
        advice = "keep data and vocabularies in files of their own"
        raise error("limit", f"a spec may be {MAX_BYTES // 10**6} MB long", position, advice)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as failure:
        line = failure.object.count(b"\n", 0, failure.start) + 1
        place = Position(str(path), line, failure.start - failure.object.rfind(b"\n", 0, failure.start))
        raise error("encoding", "the file is not UTF-8 text", place, "save it as UTF-8") from None
    except OSError as failure:
        message = f"`{path}` cannot be read: {failure.strerror}"
        raise error("missing-file", message, position, "check its permissions") from None


def read_tree(text: str, file: str, folder: Path, problems: Collector) -> Node:
    return _Reader(text, file, folder, problems).document()


def scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _BASED.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else text


class _Reader:
    def __init__(self, text: str, file: str, folder: Path, problems: Collector) -> None:
        self.file, self.folder, self.problems = file, folder, problems
        self.lines = _LINE_BREAK.split(text)
        if file.lower().endswith(".json"):
            # The one thing in JSON that YAML's grammar lacks.
            text = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text)
        self.text = text
        self.events = yaml.parse(text, yaml.CSafeLoader)
        self.anchors: dict[str, Node] = {}
        self.count = 0

    def document(self) -> Node:
        root = Node(None, self._at(0, 0), self.folder)
        try:
            for event in self.events:
                if isinstance(event, yaml.NodeEvent):
                    node = self._node(event, 1, flow=False)
                    if node.known and root.known:
                        message = "a file holds one spec, but a second document starts here"
                        raise error("syntax", message, node.position, "remove the `---` above it")
                    root = node if node.known else root
        except yaml.MarkedYAMLError as failure:
            raise self._syntax_error(failure) from None
        except yaml.reader.ReaderError as failure:
            *before, line = _LINE_BREAK.split(self.text.encode()[: failure.position].decode(errors="ignore"))
            place = self._at(len(before), len(line))
            raise error("syntax", "a spec cannot hold this character", place, "remove it") from None
        return root

    def _node(self, event: Any, depth: int, flow: bool) -> Node:
        position = self._span(event)
        self.count += 1
        check_extent(self.count // 2, depth, position)  # keys are counted here too
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                message = f"`*{event.anchor}` refers to no anchor above it"
                raise error("syntax", message, position, "put quotes around a value that starts with `*`")
            return self.anchors[event.anchor]
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            advice = "remove the tag; for a file that Keras wrote, run `specc import`"
            raise error("syntax", f"a spec has no tags, but here is `{event.tag}`", position, advice)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, position, flow)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                items.append(self._node(item, depth + 1, bool(event.flow_style)))
            node = Node(items, position, self.folder)
        else:
            node = Node(self._entries(depth + 1, bool(event.flow_style)), position, self.folder)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any, position: Position, flow: bool) -> Node:
        text = event.value
        if event.style or event.tag or event.start_mark.line != event.end_mark.line:
            return Node(text, position, self.folder, lines=self._line_starts(event))
        if flow and text.count("(") > text.count(")"):
            raise error("unquoted", f"YAML cuts this value short, at `{text}`", position, _QUOTE_IT)
        return Node(scalar(text), position, self.folder)

    def _entries(self, depth: int, flow: bool) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        inherited: dict[str, Node] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            key = self._node(event, depth, flow)
            if isinstance(key.value, dict | list):
                raise error("syntax", "a key must be plain text", key.position, "remove the extra brackets")
            name = event.value if isinstance(event, yaml.ScalarEvent) else str(key.value)
            value = self._node(next(self.events), depth, flow)
            if name == "<<" and all(isinstance(other.value, dict) for other in value.listed()):
                for other in value.listed():
                    inherited = other.entries | inherited
                self.count += len(inherited)
            elif name in entries:
                advice = f"it is first set on line {entries[name].key_place.line}; remove one"
                self.problems.error("duplicate-key", f"`{name}` is set twice", key.position, advice)
            else:
                entries[name] = replace(value, key=key.position)
        return inherited | entries

    def _line_starts(self, event: Any) -> tuple[tuple[int, Position], ...]:
        """Where each line of a scalar begins, so that an error inside an expression finds its column."""
        start, end = event.start_mark, event.end_mark
        if start.line == end.line:
            return ((0, self._at(start.line, start.column + bool(event.style))),)
        starts, offset = [], 0
        for number, line in enumerate(self.lines[start.line : end.line + 1], start.line):
            piece = line[start.column if number == start.line else 0 :].strip().strip("\"'")
            if piece and (found := event.value.find(piece, offset, offset + len(line) + 80)) >= 0:
                starts.append((found, self._at(number, line.rfind(piece))))
                offset = found + len(piece)
        return tuple(starts)

    def _span(self, event: Any) -> Position:
        start, end = event.start_mark, event.end_mark
        return self._at(start.line, start.column, end.column - start.column if start.line == end.line else 1)

    def _at(self, line: int, column: int, length: int = 1) -> Position:
        line = min(line, len(self.lines) - 1)
        return Position(self.file, line + 1, column + 1, max(1, length), self.lines[line])

    def _syntax_error(self, failure: yaml.MarkedYAMLError) -> SpeccError:
        mark: Any = failure.problem_mark
        position = self._at(mark.line, mark.column)
        before, here = position.text[: mark.column], position.text[mark.column :][:1]
        if "nesting" in str(failure):  # libyaml reads ahead, and meets its own limit first
            check_extent(1, mark.index, position)
        if before.endswith("$") and here == "{":
            return braced_param(position)
        if here == "\t":
            return error("syntax", "YAML does not allow a tab here", position, "indent with spaces")
        if here in ("[", "{") and re.search(r"[\w)]$", before):
            return error("unquoted", f"YAML cannot read this `{here}`", position, _QUOTE_IT)
        advice = (
            "check the indentation, and put quotes around a value that holds `: ` or starts with a symbol"
        )
        opened: Any = failure.context_mark
        if opened and re.search("flow|quoted", failure.context or ""):
            advice = f"check the commas, brackets and quotes of what opens on line {opened.line + 1}"
            position = position if position.text.strip() else self._at(opened.line, opened.column)
        return error("syntax", f"{failure.problem} {failure.context or ''}".strip(), position, advice)


def braced_param(position: Position) -> SpeccError:
    advice = "write `$width`, or `$(2 * $width)` for arithmetic"
    return error("braced-param", "a param is written without braces", position, advice)
