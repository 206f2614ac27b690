"""A diagram laid out and drawn by the Graphviz inside PyGraphviz, so no `dot` program is needed."""

import html
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import pygraphviz

from specc.diagnostics import error
from specc.report.diagram import Box, Diagram, Group
from specc.report.fonts import FAMILIES, machine_has_fonts, spare_font_in_fontconfig
from specc.report.straightening import Hints, hints_for

_LARGEST = 2000
_INK, _GREY = "#1f2328", "#57606a"
_DPI = 192
_LONGEST_SIDE = 32_000  # pixels; Cairo draws nothing longer


def as_dot(diagram: Diagram) -> str:
    return _graph(diagram, replace(hints_for(diagram), spines={})).string()  # to edit, so nothing unseen


def draw(diagram: Diagram, form: str) -> bytes:
    """`form` is png, svg or pdf."""
    if diagram.size > _LARGEST:
        message = (
            f"a picture may have {_LARGEST:,} boxes and bends in arrows, and this one needs {diagram.size:,}"
        )
        raise error("limit", message, None, "fold the blocks with `--depth 0`, or write a .dot file")
    graph = _graph(diagram, hints_for(diagram))
    fontless = form != "svg" and not machine_has_fonts()
    if fontless:
        graph = pygraphviz.AGraph(string=graph.string().replace("×", "x"))  # the spare font has no such sign
    if form == "png":
        inches = _LONGEST_SIDE // _DPI
        graph.graph_attr.update(dpi=_DPI, size=f"{inches},{inches}")
    with _silence(), spare_font_in_fontconfig() if fontless else nullcontext():
        picture = graph.draw(format=form, prog="dot")
    # The titles are our keys for the boxes, which a browser would show as tooltips.
    return (
        re.sub(rb"<title>.*?</title>\n?|<!--.*?-->\n?", b"", picture, flags=re.S)
        if form == "svg"
        else picture
    )


def _graph(diagram: Diagram, hints: Hints) -> pygraphviz.AGraph:
    graph = pygraphviz.AGraph(name="model", directed=True)
    graph.graph_attr.update(
        rankdir="LR" if diagram.horizontal else "TB", ranksep=0.24, nodesep=0.2, pad=0.1, fontname=FAMILIES
    )
    graph.node_attr.update(
        shape="box", style="rounded,filled", margin="0.1,0.04", height=0.3, fontname=FAMILIES, fontsize=11
    )
    graph.edge_attr.update(color=_GREY, arrowsize=0.6)
    _add(diagram.root, graph, hints)
    for arrow in diagram.arrows:
        graph.add_edge(*arrow, weight=1 if arrow in hints.skips else 8)
    for key, (fork, join) in hints.spines.items():
        graph.add_edges_from([(fork, f"{key}spine"), (f"{key}spine", join)], style="invis", weight=32)
    return graph


def _add(group: Group, graph: pygraphviz.AGraph, hints: Hints) -> None:
    for box in group.boxes:
        color, width = (_INK, 1.6) if box.is_end else ("#8c959f", 0.8)
        graph.add_node(box.key, label=_label(box), fillcolor=box.fill, color=color, penwidth=width)
        if box.key in hints.spines:
            graph.add_node(f"{box.key}spine", style="invis", shape="point", width=0)
    for inner in group.groups:
        look = {"color": "#8b72c4", "fillcolor": "#f7f4fc"} if inner.is_shared else {}
        cluster = graph.add_subgraph(name=f"cluster_{inner.key}")
        cluster.graph_attr.update(
            {"color": "#afb8c1", "fillcolor": "#fafbfc"} | look,
            label=f"<<i>{_text(inner.title)}</i>>",
            labeljust="l",
            style="rounded,filled,dashed",
            fontsize=11,
            fontcolor=_GREY,
        )
        _add(inner, cluster, hints)


def _label(box: Box) -> str:
    """The name and the kind, over the settings and the output's shape."""
    lines = "".join(f'{_text(line)}<br align="left"/>' for line in box.details)
    details = f'<font point-size="9.5" color="{_GREY}">{lines}</font>' if lines else ""
    return (
        '<<table border="0" cellspacing="0" cellpadding="1">'
        f'<tr><td align="left" width="106"><b>{_text(box.name)}</b></td><td width="10"></td>'
        f'<td align="right" width="82">{_text(box.kind)}</td></tr>'
        f'<tr><td align="left">{details}</td><td></td>'
        f'<td align="right" valign="bottom"><font point-size="9.5">{box.shape}</font></td></tr>'
        "</table>>"
    )


def _text(text: str) -> str:
    """Graphviz reads HTML in a label, and then escapes such as `\\N`; and it fails on a lone `]`."""
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;") or " "


@contextmanager
def _silence() -> Iterator[None]:
    """The wheel's Fontconfig complains, from C, about the settings that a newer one put on the machine."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
