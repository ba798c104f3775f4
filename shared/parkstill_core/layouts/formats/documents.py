"""JSON, YAML and XML as plain values, with limits, and with no key lost to its namesake."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from parkstill_core.errors import LayoutError, TooLargeError

MAX_DEPTH = 20
MAX_YAML_CHARACTERS = 4 * 2**20
MAX_YAML_VALUES = 250_000  # Counting an alias as all that it stands for.
_YAML_LINE = re.compile(r"[ \t]*(- |-$|---$|%YAML)")
_YAML_KEY = re.compile(r"[^:]*:(\s|$)")
_PYTHON_OBJECT = re.compile(r"python/(object|name|module)")


def parse_xml(text: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise LayoutError(f"not valid XML: {error}") from error


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_mapping)
    except RecursionError as error:
        raise LayoutError("Invalid JSON: it is nested too deeply") from error
    except ValueError as error:
        raise LayoutError(f"Invalid JSON: {error}") from error


def is_yaml(text: str) -> bool:
    """Whether it starts with a list or mostly with keys. One key may be a table's title."""
    start = (line for line in text[:20_000].splitlines() if line.strip())
    lines = [line for line in start if not line.lstrip().startswith("#")]
    keys = sum(bool(_YAML_KEY.match(line)) for line in lines)
    is_nested = len(lines) > 1 and lines[0].rstrip().endswith(":") and lines[1].startswith(" ")
    return is_nested or 2 * keys > len(lines) or any(map(_YAML_LINE.match, lines))


def parse_yaml(text: str) -> Any:
    """Builds only lists, dictionaries and text, so no tag runs code, and the id `010` stays so."""
    import yaml  # Few layouts need it.

    if len(text) > MAX_YAML_CHARACTERS:
        raise TooLargeError(f"YAML may have at most {MAX_YAML_CHARACTERS // 2**20} MB: use JSON")
    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    anchors: dict[str, tuple[Any, int]] = {}
    values = 0

    def children(depth: int) -> Iterator[Any]:
        for event in events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            if isinstance(event, yaml.NodeEvent):
                yield build(event, depth)

    def build(event: Any, depth: int) -> Any:
        nonlocal values
        before, value = values, None
        if depth > MAX_DEPTH:
            raise LayoutError(f"it is nested more than {MAX_DEPTH} deep")
        if _PYTHON_OBJECT.search(getattr(event, "tag", None) or ""):
            raise LayoutError("this YAML holds Python objects: save arrays with .tolist()")
        is_alias = isinstance(event, yaml.AliasEvent)
        if is_alias and event.anchor not in anchors:
            raise LayoutError(f"the YAML alias *{event.anchor[:40]} has no whole value before it")
        values += anchors[event.anchor][1] if is_alias else 1
        if values > MAX_YAML_VALUES:
            raise TooLargeError(f"YAML may hold at most {MAX_YAML_VALUES:,} values, with aliases")
        if is_alias:
            return anchors[event.anchor][0]
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in ("", "~", "null")
            value = None if is_null else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = list(children(depth + 1))
        else:
            value = _merged(list(children(depth + 1)))
        if event.anchor:
            anchors[event.anchor] = value, values - before
        return value

    try:
        documents = list(children(0))
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise LayoutError(f"not valid YAML: {cause[:200]}") from error
    return documents[0] if len(documents) == 1 else documents


def _merged(keys_and_values: list[Any]) -> dict[str, Any]:
    own = _mapping(list(zip(map(str, keys_and_values[::2]), keys_and_values[1::2], strict=True)))
    bases = own.pop("<<", [])
    for base in bases if isinstance(bases, list) else [bases]:
        if isinstance(base, dict):
            own |= {key: value for key, value in base.items() if key not in own}
    return own


def _mapping(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise LayoutError(f"the key {key[:64]!r} is repeated, and one would hide the other")
    return mapping
