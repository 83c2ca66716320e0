"""What the Vega-Lite specifications share."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from nvfuser_tools.results.document import Json
from nvfuser_tools.results.names import BASELINE, FUSED
from nvfuser_tools.results.run import Row
from nvfuser_tools.spelling import with_escapes

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = {"Fused": "#0072b2", "ATen": "#e69f00", "cuDNN": "#009e73"}
COLOURS |= {"AOT_Autograd": COLOURS["Fused"], "Eager": COLOURS["ATen"]}
OTHER_COLOURS = ("#cc79a7", "#d55e00", "#56b4e9", "#000000")
DISTURBED_COLOUR = "#b3261e"
CROSS = "M-1,-1L1,1M-1,1L1,-1"  # the mark of a disturbed row


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def family_choices(rows: list[Row]) -> dict[str, list[Row]]:
    by_family = grouped(rows, lambda row: row.identity.family)
    return {"All families": rows} | by_family if len(by_family) > 1 else by_family


def variant_of(row: Row) -> str:
    variant = row.identity.variant
    names = {FUSED: "Fused", BASELINE: "ATen", "": "Time"}
    return names.get(variant, variant.removeprefix(f"{BASELINE} "))


def colour_by_variant(values: list[Json]) -> Json:
    """Gives each of the suite's own variants the same colour in every plot."""
    names = list(dict.fromkeys(value["variant"] for value in values))
    others = itertools.cycle(OTHER_COLOURS)
    colours = [COLOURS.get(name) or next(others) for name in names]
    return {"field": "variant", "title": None, "scale": {"domain": names, "range": colours}}


def number(field: str, title: str, **scale: object) -> Json:
    return {"field": field, "title": title, "type": "quantitative", "scale": scale}


def tooltip(**fields: str) -> list[Json]:
    """Builds a tooltip. Each field comes with its number format, or with "" if it is text."""
    return [{"field": field} | ({"format": how} if how else {}) for field, how in fields.items()]


def layer_where(field: str, values: list[Json], **layer: object) -> list[Json]:
    """A layer for the values whose `field` is set. Vega would warn of an empty one."""
    is_needed = any(value.get(field) for value in values)
    return [{"transform": [{"filter": f"datum.{field}"}]} | layer] * is_needed


def crosses(values: list[Json], encoding: Json) -> list[Json]:
    """A layer that crosses out the disturbed values."""
    mark = {"type": "point", "shape": CROSS, "size": 150, "strokeWidth": 1.5, "opacity": 1}
    red = {"color": {"value": DISTURBED_COLOUR}}
    return layer_where("disturbed", values, mark=mark, encoding=encoding | red)


def drawable(part: Any) -> Any:
    """Escapes every text in a specification. SVG cannot hold a control character."""
    if isinstance(part, dict):
        return {key: drawable(value) for key, value in part.items()}
    if isinstance(part, list):
        return [drawable(value) for value in part]
    return with_escapes(part) if isinstance(part, str) and not part.isprintable() else part


def chart(title: str, values: list[Json], **spec: object) -> Json:
    whole = {"title": title, "data": {"values": values}, "width": "container", "height": 340} | spec
    return dict(drawable(whole))
