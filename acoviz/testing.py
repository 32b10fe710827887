"""Check a pass's output against patterns written beside its input, in the notation of ACO's own tests.

    //! PATTERN         the next line of the output
    //>> PATTERN        the next line that fits, however far on
    //~REGEX! PATTERN   either of these, for the variants that REGEX matches as a whole

In a pattern, `%name` binds a temporary, `#name` a number and `$name` a word. A name keeps its first value,
and `_` is never bound. Spaces stand for any white space, and a backslash makes the next character plain.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from acoviz.dataflow import Trace
from acoviz.errors import AcovizError
from acoviz.ir import Program
from acoviz.passes.pipeline import Pass, Pipeline
from acoviz.syntax.loading import parse

__all__ = ["Mismatch", "expect", "expect_output"]

_DIRECTIVE = re.compile(r"//(?:~(?P<variants>.*?))?(?P<kind>!|>>|;)(?P<pattern>.*)|//~.*")
_PIECE = re.compile(r"\\(?P<plain>.)|(?P<sigil>[#$]|[%@](?=[A-Za-z_]))(?P<name>[A-Za-z_]\w*)?|\s+|.")
_VALUES = {"%": r"\d++", "#": r"\d++", "$": r"\S++"}
_LINES_AROUND = 12


class Mismatch(AssertionError):
    """The output does not fit a pattern. The message shows both."""


class _Pattern(NamedTuple):
    line: int
    text: str
    searches: bool

    def __str__(self) -> str:
        return f"//{'>>' if self.searches else '!'} {self.text}"


def expect(
    text: str,
    *passes: Pass,
    target: str | None = None,
    variant: str | None = None,
    pipeline: Callable[[Program], Trace] | None = None,
    **settings: Any,
) -> Trace:
    """Read `text`, run passes on it as `acoviz.run` does, and check the result against the patterns in it.

    `pipeline` stands in for `passes`: an `acoviz.Pipeline` with rules, or a change's `before` or `after`.
    `variant` defaults to the target's generation as ACO spells it: `gfx9`, `gfx10_3`. Other keywords go to
    `acoviz.parse`.
    """
    __tracebackhide__ = True
    if passes and pipeline:
        raise AcovizError("both passes and pipeline= were given", hint="Give one of them.")
    program = parse(_DIRECTIVE.sub("", text), target=target, **settings)
    trace = (pipeline or Pipeline(*passes))(program)
    expect_output(trace.result, text, variant=program.generation.name.lower() if variant is None else variant)
    return trace


def expect_output(output: Program | str, patterns: str, *, variant: str = "") -> dict[str, str]:
    """Check any program or text, and return what the names were bound to.

    Blank lines and `//` comments in the output are passed over, and so is whatever follows the last pattern.
    """
    __tracebackhide__ = True
    lines = [code for line in str(output).splitlines() if (code := line.partition("//")[0].strip())]
    wanted = list(_patterns(patterns, variant))
    if not wanted:
        scope = f" for the variant {variant!r}" if variant else ""
        raise AcovizError(f"there is no pattern{scope}, so nothing was checked", hint="Write one after //! or //>>.")
    bound: dict[str, str] = {}
    position = 0
    for index, pattern in enumerate(wanted):
        regex = _compile(pattern, bound)
        for at in range(position, len(lines) if pattern.searches else min(position + 1, len(lines))):
            if found := regex.fullmatch(lines[at]):
                bound |= found.groupdict()
                position = at + 1
                break
        else:
            raise Mismatch(_describe(wanted, index, lines, position, bound, variant))
    return bound


def _patterns(text: str, variant: str) -> Iterator[_Pattern]:
    for number, line in enumerate(text.splitlines(), 1):
        if not (found := _DIRECTIVE.search(line)):
            continue
        if found["kind"] not in ("!", ">>"):
            cause = "Python checks (//;) are not supported" if found["kind"] else "//~REGEX needs ! or >> after it"
            raise AcovizError(cause, line=number, text=line, hint="Write //! PATTERN, or assert on the result.")
        try:
            applies = found["variants"] is None or re.fullmatch(found["variants"], variant)
        except re.error as error:
            raise AcovizError(f"the variants are not a regular expression: {error}", line=number, text=line) from None
        if applies:
            yield _Pattern(number, found["pattern"].strip(), found["kind"] == ">>")


def _compile(pattern: _Pattern, bound: dict[str, str]) -> re.Pattern[str]:
    known = {name: re.escape(value) for name, value in bound.items()}

    def translate(piece: re.Match[str]) -> str:
        sigil, name = piece["sigil"], piece["name"]
        if not sigil:
            return r"\s+" if piece[0].isspace() else re.escape(piece["plain"] or piece[0])
        if sigil == "@":
            hint = r"Write the registers out, as in v[#first:#last]. For a plain @, write \@."
            raise AcovizError("functions (@name) are not supported", line=pattern.line, text=str(pattern), hint=hint)
        prefix = "%" if sigil == "%" else ""
        if name in known:
            return prefix + known[name]
        if name in (None, "_"):
            return prefix + _VALUES[sigil]
        known[name] = f"(?P={name})"
        return f"{prefix}(?P<{name}>{_VALUES[sigil]})"

    return re.compile(_PIECE.sub(translate, pattern.text))


def _describe(
    patterns: list[_Pattern], index: int, lines: list[str], position: int, bound: dict[str, str], variant: str
) -> str:
    failed = patterns[index]
    if position == len(lines):
        cause = "finds the output at its end"
    else:
        cause = "fits no line from the marked one on" if failed.searches else "does not fit the marked line"
    report = [f"the pattern at line {failed.line} {cause}" + (f" (variant {variant})" if variant else "")]
    report += "expected:", *_excerpt([str(pattern) for pattern in patterns], index)
    report += "output:", *_excerpt([*lines, "(end)"], position)
    if bound:
        report.append("bound: " + ", ".join(f"{name}={value}" for name, value in bound.items()))
    return "\n".join(report)


def _excerpt(lines: list[str], marked: int) -> list[str]:
    start, stop = max(0, marked - _LINES_AROUND), marked + _LINES_AROUND + 1
    shown = [f"  {'>' if at == marked else ' '} {line}" for at, line in enumerate(lines[start:stop], start)]
    return ["    ..."] * (start > 0) + shown + ["    ..."] * (stop < len(lines))
