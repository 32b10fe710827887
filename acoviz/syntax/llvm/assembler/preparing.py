"""Makes one text for the assembler out of a file and those that it includes.

Today's assembler gets only what bears on the code: it would refuse the directives of older code objects, and is strict
about descriptors and metadata. Those pass through it disguised, so that macros still fill in their values.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from acoviz.errors import ReadError
from acoviz.ir import SourceLine
from acoviz.syntax.files import read_source
from acoviz.syntax.limits import DEEPEST_INCLUDE, MOST_INCLUDED_LINES
from acoviz.syntax.llvm.assembler.running import Line, raising
from acoviz.syntax.llvm.file.hiding import only_statements
from acoviz.syntax.llvm.file.statements import LABELS
from acoviz.syntax.settings import Settings
from acoviz.syntax.text import plain

DIRECTIVE_MARK, METADATA_MARK, FIELD_MARK = "acoviz directive:", "acoviz metadata:", "acoviz.field"

_STATEMENT = re.compile(rf'[ \t]*+({LABELS})(\.\w+)(?![\w.$]|\s*[:=])[ \t]*((?:"[^"]*"|[^;/]|/(?!/))*)')
_METADATA = re.compile(r"\s*amdhsa\.\w+:| {0,2}- \.|\s*- \d|\s*\.(?:symbol|\w+_size|\w+_count):")
_DROPPED = re.compile(r"\.(?:loc|file|amdgcn_target|amd_amdgpu_isa|(?:amd)?hsa_code_object_\w+|amdgpu_hsa_\w+_global)")
_DEBUG_SECTION = re.compile(r'\.section[ \t]+"?\.debug_.*(?:\n(?![ \t]*\.(?:section|text|data|amd\w+)\b).*)*+')
_RENAMED = {".hsatext": ".text", ".hsadata_global_program": ".data", ".hsarodata_readonly_agent": ".rodata"}
_PASSED_ON = (".amdhsa_kernel", ".end_amdhsa_kernel", ".amdgpu_hsa_kernel")
_OPEN_A_BODY, _CLOSE_A_BODY = (".macro", ".rept", ".rep", ".irp", ".irpc"), (".endm", ".endmacro", ".endr")
_ONLY_IN_LOWER_CASE = _OPEN_A_BODY + _CLOSE_A_BODY
"""llvm-mc finds the end of a body only so. Any other word may be the name of a macro, in which case matters."""
_COUNTER = re.compile(r"(?<![\w\\])(vm|lgkm|exp)cnt(?=\()")
_OLD_SYMBOLS = {"major": "number", "minor": "minor", "stepping": "stepping"}
"""`.option.machine_version_*`, which assemblers no longer define, and `.amdgcn.gfx_generation_*`."""


def prepared(code: str, shown: str, settings: Settings) -> list[Line]:
    """`code` is `shown` without block comments and metadata."""
    lines = list(_Gatherer(settings).lines(without_debug_sections(code), shown, (Path(settings.file),), 0))
    if ".altmacro" in {statement(line.text)[1] for line in lines if "altmacro" in line.text.lower()}:
        lines = list(_with_counters_kept(lines))
    uses = "\n".join(line.text for line in lines if ".option.machine_version_" in line.text)
    if uses and not re.search(r"\.set\s+\.option\.|^\s*\.option\.\w+\s*=[^=]", uses, re.MULTILINE):
        pairs = _OLD_SYMBOLS.items()
        lines[:0] = (Line(f".set .option.machine_version_{old}, .amdgcn.gfx_generation_{new}", 1) for old, new in pairs)
    # Unlike the assembler's own `--defsym`, this lets the source assign the symbol again, as older ones did.
    return [*(Line(f".set {name}, {value}", 1) for name, value in settings.defsyms.items()), *lines]


def without_debug_sections(text: str) -> str:
    """With empty lines in their place. The assembler is asked for line tables, which clash with a compiler's."""
    return _DEBUG_SECTION.sub(lambda found: "\n" * found[0].count("\n"), text)


def _with_counters_kept(lines: list[Line]) -> Iterator[Line]:
    """After `.altmacro`, newer assemblers take the `vmcnt` of `vmcnt(0)` for a parameter of that name."""
    depth = 0
    for line in lines:
        directive = statement(line.text)[1]
        depth += (directive == ".macro") - (directive in (".endm", ".endmacro"))
        is_wait = depth and "s_waitcnt" in line.text
        yield line._replace(text=_COUNTER.sub(r"\1c\\()nt", line.text)) if is_wait else line


def statement(text: str) -> tuple[str, str, str]:
    """A line's labels, its directive in lower case, and its arguments. All are empty if it has no directive."""
    found = _STATEMENT.match(text) if "." in text else None
    return (found[1], found[2].lower(), found[3].strip()) if found else ("", "", "")


def nesting(directive: str) -> int:
    """1 if it opens the body of a macro or a repetition, and -1 if it closes one."""
    return (directive in _OPEN_A_BODY) - (directive in _CLOSE_A_BODY)


@dataclass
class _Gatherer:
    settings: Settings
    included_lines: int = 0
    texts: dict[Path, tuple[str, str]] = field(default_factory=dict)

    def lines(self, code: str, shown: str, files: tuple[Path, ...], at: int) -> Iterator[Line]:
        """`files` are those that are open, and `at` is the line of the first that includes the rest."""
        for number, (text, written) in enumerate(zip(code.split("\n"), shown.split("\n"), strict=True), 1):
            line = Line(text, at or number, SourceLine(str(files[-1]), number) if at else None)
            labels, directive, rest = statement(text)
            if not directive:
                if text != written and text.isspace() and _METADATA.match(written):
                    yield line._replace(text=_quoted(METADATA_MARK, written))
                elif text.strip()[:1] not in ("", "#"):  # `# 12 "file"` would change the assembler's line numbers
                    yield line
                continue
            elsewhere = directive == ".include" or _DROPPED.fullmatch(directive)
            yield line._replace(text=labels if elsewhere else _for_the_assembler(text, labels, directive, rest))
            if directive == ".include":
                yield from self._included(rest.strip('"'), line, files)

    def _included(self, name: str, line: Line, files: tuple[Path, ...]) -> Iterator[Line]:
        """An `.if` may guard against each kind of trouble, so it is left to the assembler to run into it."""
        folders = [files[-1].parent, files[0].parent, *map(Path, self.settings.include_dirs), Path()]
        path = next((each for folder in folders if _is_file(each := folder / name)), None)
        if "\\" in name and path is None:  # a macro makes the name
            yield line._replace(text=f'.include "{name}"')
        elif path is None:
            advice = "Name its folder: -I FOLDER, or include_dirs= in Python."
            yield line._replace(text=raising(f"cannot find the included file {name}. {advice}"))
        elif len(files) > DEEPEST_INCLUDE or [each.resolve() for each in files].count(path.resolve()) > 1:
            yield line._replace(
                text=raising(f"{name} includes itself, or includes nest more than {DEEPEST_INCLUDE} deep")
            )
        else:
            if path not in self.texts:
                shown = plain(read_source(path).text)
                self.texts[path] = only_statements(shown, str(path)), shown
            self.included_lines += self.texts[path][0].count("\n") + _COST_OF_A_FILE
            if self.included_lines > MOST_INCLUDED_LINES:
                message = f"the files that it includes have more than {MOST_INCLUDED_LINES:,} lines"
                raise ReadError(message, file=self.settings.file, line=line.number)
            yield from self.lines(*self.texts[path], (*files, path), line.number)


_COST_OF_A_FILE = 1000
"""In lines, so that many small files reach the limit as soon as a few large ones."""


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def _quoted(mark: str, text: str) -> str:
    return '.ident "{}{}"'.format(mark, text.rstrip().replace('"', ""))


def _for_the_assembler(text: str, labels: str, directive: str, rest: str) -> str:
    if directive in _PASSED_ON:
        return labels + _quoted(DIRECTIVE_MARK, f"{directive} {rest}")
    if directive.startswith(".amdhsa_"):
        return f"{labels}.set {FIELD_MARK}{directive}, {rest}"
    if directive in _RENAMED:
        return labels + _RENAMED[directive]
    return f"{labels}{directive} {rest}" if directive in _ONLY_IN_LOWER_CASE else text


def depends_on_address(expression: str) -> bool:
    """Whether it has the symbol `.`, as in the padding of a kernel to a multiple of some size."""
    return re.search(r"(?<![\w.$)])\.(?![\w.$\\])", expression) is not None
