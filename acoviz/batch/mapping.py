"""The one map over many programs. Results come in the order of the input, however the work is split."""

from __future__ import annotations

import pickle
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sized
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from acoviz.batch.progress import Progress
from acoviz.batch.sources import Item, Source, as_many, inputs_of, items_of
from acoviz.errors import AcovizError, worker_failed
from acoviz.gc_pause import gc_paused
from acoviz.ir import Program

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")

_BATCH_SIZE = 5000
"""In instructions: enough work to hide the cost of sending it."""
_LEAST_ITEM_SIZE = 50
_BATCHES_WORTH_A_POOL = 10
_BATCHES_AHEAD = 8
"""For each worker. This bounds memory, and keeps workers busy behind one large program."""
_WORKERS_ASSUMED = 16


@dataclass(frozen=True)
class ItemOutcome(Generic[T]):
    file: str
    name: str
    value: T | None
    error: AcovizError | None
    """Why there is no value: the file or the program was bad, or the work failed on it."""
    read: Callable[[], Program] = field(compare=False, repr=False)
    """Gets the program again: from its file, or where there is none, by holding on to it."""
    holds_program: bool = field(compare=False, repr=False)
    inputs_before: int = field(default=0, compare=False, repr=False)
    """Which of the programs and files it is from, with each folder counted as its files."""
    is_self_contained: bool = field(default=False, compare=False, repr=False)
    """Whether the bytes of its file alone decide the program."""


class _Answer(NamedTuple):
    """What a worker sends back for one program."""

    name: str
    value: Any
    error: AcovizError | None
    read_again: Callable[[], Program] | None
    is_self_contained: bool


_Reply: TypeAlias = tuple[list[list[_Answer]], list[Warning | str]]
"""The answers for each item of a batch, and the warnings."""


def map_programs(
    work: Callable[[Program], T],
    sources: Source | Iterable[Source | AcovizError],
    *,
    reading: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Iterator[ItemOutcome[T]]:
    """Apply `work` to each program of the sources, reading files with the keywords in `reading`.

    `jobs` is the number of processes: by default every core, or none but this one for little work. With an
    `executor`, it says how many workers that has. `work` may be a closure, or come from a notebook.
    """
    if jobs is not None and jobs < 1:
        raise AcovizError(f"jobs must be at least 1, not {jobs}")
    given = as_many(sources)
    inputs = list(inputs_of(given)) if isinstance(given, Sized) else inputs_of(given)
    bar = Progress(progress, len(inputs) if isinstance(inputs, list) else None)
    items = items_of(inputs, reading or {}, workers_see_files=executor is None)
    with closing(bar), closing(_answers(work, items, jobs, executor)) as answers:
        for item, (name, value, error, again, is_self_contained) in answers:
            bar.program_done(item.inputs_before)
            read = again or item.read
            yield ItemOutcome(item.file, name, value, error, read, not again, item.inputs_before, is_self_contained)


def _answers(
    work: Callable[[Program], Any], items: Iterator[Item], jobs: int | None, executor: Executor | None
) -> Generator[tuple[Item, _Answer], None, None]:
    batches = _batches(items)
    if executor is None and jobs is None:
        start = list(islice(batches, _BATCHES_WORTH_A_POOL))
        batches = chain(start, batches)
        if len(start) > 1 and sum(map(_size, start)) >= _BATCHES_WORTH_A_POOL * _BATCH_SIZE:
            from acoviz.batch.executors import core_count

            jobs = core_count()
    if executor is None and (jobs or 1) == 1:
        yield from ((item, _attempt(work, each)) for batch in batches for item in batch for each in item.opened())
        return
    from concurrent.futures import BrokenExecutor

    from acoviz.batch.executors import local_pool

    workers = jobs or _WORKERS_ASSUMED
    with ExitStack() as stack:
        pool = executor or stack.enter_context(local_pool(workers))
        waiting: deque[tuple[list[Item], Future[_Reply]]] = deque()
        if executor:
            stack.callback(lambda: [future.cancel() for _, future in waiting])
        packed = _pack(work)
        try:
            for batch in batches:
                waiting.append((batch, pool.submit(_attempt_all, packed, batch, not executor)))
                while waiting and (waiting[0][1].done() or len(waiting) >= _BATCHES_AHEAD * workers):
                    yield from _collect(*waiting.popleft())
            while waiting:
                yield from _collect(*waiting.popleft())
        except BrokenExecutor as error:
            raise worker_failed(error) from error


def _size(batch: Iterable[Item]) -> int:
    return sum(max(item.size, _LEAST_ITEM_SIZE) for item in batch)


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += _size([item])
        if size >= _BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _pack(work: Callable[[Program], Any]) -> bytes:
    """Plain pickle sends only the names of functions and classes, and a worker has never seen a notebook's."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(work))
    except (pickle.PicklingError, TypeError) as error:
        hint = "Keep open files and locks out of pipelines and rules, or pass jobs=1."
        raise AcovizError(f"the work cannot be sent to other processes: {error}", hint=hint) from None


def _collect(batch: list[Item], future: Future[_Reply]) -> Iterator[tuple[Item, _Answer]]:
    try:
        answers, heard = future.result()
    except Exception as error:
        raise worker_failed(error) from error
    for warning in heard:
        warnings.warn(warning, stacklevel=1)
    return ((item, answer) for item, own in zip(batch, answers, strict=True) for answer in own)


def _attempt_all(packed: bytes, batch: list[Item], own_process: bool) -> _Reply:
    """A process of the pool hands its warnings back, so that they are shown and filtered as the caller's."""
    work = pickle.loads(packed)
    with warnings.catch_warnings(record=True) if own_process else nullcontext() as heard:
        answers = [[_attempt(work, each) for each in item.opened()] for item in batch]
    return answers, [each.message for each in heard or ()]


def _attempt(work: Callable[[Program], Any], item: Item) -> _Answer:
    """One program's failure must not cost the results of all the others."""
    value = failure = None
    try:
        with gc_paused():  # or the collector would scan a program that is about to be dropped
            value = work(item.read())
    except AcovizError as error:
        error.file = error.file or item.file
        failure = error.with_traceback(None)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        message = f"{type(error).__name__} on {item.name or 'a program'}: {error}"
        failure = AcovizError(message, file=item.file, hint=f"Raised at {frame.filename}:{frame.lineno}.")
    return _Answer(item.name, value, failure, item.read_again, item.is_self_contained)
