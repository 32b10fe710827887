"""The saved page: the front end and every chunk, in one file."""

from __future__ import annotations

import gc
import gzip
import pickle
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack

from tqdm import tqdm

from acoviz.batch.executors import core_count, local_pool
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
_WORTH_WORKERS = 5000
"""In instructions."""

_Part = Callable[[Chunks], Iterable[str]]
_APART: tuple[_Part, ...] = Chunks.step_keys, Chunks.cost_keys
"""These share little work with the other chunks, so other processes can make them."""


def _pack(texts: dict[str, str]) -> Data:
    joined = "\n".join(texts.values())
    return {"keys": list(texts), "data": b64encode(gzip.compress(joined.encode(), 5, mtime=0)).decode()}


def _packs(chunks: Chunks, keys: Iterable[str]) -> Iterator[Data]:
    texts: dict[str, str] = {}
    size = 0
    for key in keys:
        texts[key] = chunks.json(key)
        size += len(texts[key])
        if size >= _PACK_SIZE:
            yield _pack(texts)
            texts, size = {}, 0
    if texts:
        yield _pack(texts)


def _with_progress(keys: Iterable[str]) -> Iterable[str]:
    yield from tqdm(list(keys), "Saving", unit=" parts", delay=2, leave=False, disable=None)


def _packs_in_a_worker(pickled_programs: bytes, part: _Part) -> list[Data]:
    with gc_paused():
        chunks = Chunks(shaders_of(pickle.loads(pickled_programs))).for_page(complete=False)
        packs = list(_packs(chunks, part(chunks)))
        gc.freeze()  # the worker is about to end, and its pool would first have it collect all this
    return packs


def render_page(
    chunks: Chunks, position: Position, traits: Data, *, complete: bool, made_apart: Sequence[Future[list[Data]]] = ()
) -> str:
    """`traits` has the widget's `register`, `breakpoints` and `_opens_picker`."""
    chunks = chunks.for_page(complete=complete)
    predicates = [point["number"] for point in traits["breakpoints"] if "predicate" in point]
    parts = [chunks.other_keys(predicates), *(part(chunks) for part in _APART if not made_apart)]
    packs = [pack for keys in parts for pack in _packs(chunks, _with_progress(keys))]
    data = {
        "format": "acoviz-explorer",
        "version": FORMAT_VERSION,
        "traits": position._asdict() | traits,
        "packs": [*packs, *(pack for each in made_apart for pack in each.result())],
    }
    program = chunks.shaders[position.shader].program
    title = printable(program.file if len(chunks.shaders) > 1 and program.file else program_name(program))
    script = assets.script('await importModule(SOURCES, "hosts/page.js");')
    return assets.template("page.html").render(title=title, data=data, script=script, style=assets.style_sheet())


def page_of(programs: Sequence[Program], *, line: int | None = None, complete: bool = False) -> str:
    """The page for programs, without the cost of loading the widget's libraries."""
    with gc_paused(), ExitStack() as stack:
        made_apart = []
        if sum(len(each.instructions) for each in programs) >= _WORTH_WORKERS and core_count() > 1:
            pool = stack.enter_context(local_pool(len(_APART)))
            pickled = pickle.dumps(programs)  # now, since the pool's thread would meet them as they fill their caches
            made_apart = [pool.submit(_packs_in_a_worker, pickled, part) for part in _APART]
        shaders = shaders_of(programs)
        traits = {"register": "", "breakpoints": [], "_opens_picker": len(shaders) > 1 and line is None}
        position = first_position(shaders, line)
        return render_page(Chunks(shaders), position, traits, complete=complete, made_apart=made_apart)
