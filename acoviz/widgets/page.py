"""The saved page: the front end and every chunk, in one file."""

from __future__ import annotations

import gzip
from base64 import b64encode
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from acoviz.gc_pause import gc_paused
from acoviz.ir import Program
from acoviz.views.core.header import program_name
from acoviz.views.explorer.chunks import Chunks
from acoviz.views.explorer.encoding import Data
from acoviz.views.explorer.position import Position, first_position
from acoviz.views.explorer.subjects import shaders_of
from acoviz.widgets import assets
from acoviz.wording import printable

FORMAT_VERSION = 3
_PACK_SIZE = 100_000
"""Characters of JSON. Larger packs compress better, and smaller ones open sooner."""


def _pack(texts: dict[str, str]) -> Data:
    joined = "\n".join(texts.values())
    return {"keys": list(texts), "data": b64encode(gzip.compress(joined.encode(), 5, mtime=0)).decode()}


def _packs(chunks: Chunks, keys: Iterable[str]) -> Iterator[Data]:
    texts: dict[str, str] = {}
    size = 0
    for key in tqdm(list(keys), "Saving", unit=" parts", delay=2, leave=False, disable=None):
        texts[key] = chunks.json(key)
        size += len(texts[key])
        if size >= _PACK_SIZE:
            yield _pack(texts)
            texts, size = {}, 0
    if texts:
        yield _pack(texts)


def render_page(chunks: Chunks, position: Position, traits: Data, *, complete: bool) -> str:
    """`traits` has the widget's `register`, `breakpoints` and `_opens_picker`."""
    chunks = chunks.for_page(complete=complete)
    predicates = [point["number"] for point in traits["breakpoints"] if "predicate" in point]
    data = {
        "format": "acoviz-explorer",
        "version": FORMAT_VERSION,
        "traits": position._asdict() | traits,
        "packs": list(_packs(chunks, chunks.all_keys(predicates))),
    }
    program = chunks.shaders[position.shader].program
    title = printable(program.file if len(chunks.shaders) > 1 and program.file else program_name(program))
    script = assets.script('await importModule(SOURCES, "hosts/page.js");')
    return assets.template("page.html").render(title=title, data=data, script=script, style=assets.style_sheet())


def page_of(programs: Program | Iterable[Program], *, line: int | None = None, complete: bool = False) -> str:
    """The page for programs, without the cost of loading the widget's libraries."""
    with gc_paused():
        shaders = shaders_of(programs)
        traits = {"register": "", "breakpoints": [], "_opens_picker": len(shaders) > 1 and line is None}
        return render_page(Chunks(shaders), first_position(shaders, line), traits, complete=complete)
