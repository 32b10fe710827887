import gzip
import io
import lzma
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import acoviz
from acoviz.syntax import limits
from acoviz.syntax.rewriting import rewrite
from tests.syntax.llvm_samples import METADATA, TWO_FUNCTIONS, meaning

ASSEMBLY = TWO_FUNCTIONS + METADATA
ACO = str(acoviz.example("saxpy", "gfx1100"))

# Each stores a text in its own way, line for line.
FORMS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "latin-1": lambda text: text.replace("the next", "größte, ±").encode("latin-1"),
    "nbsp": lambda text: text.replace(", v", ",\u00a0v").encode(),
    "colour": lambda text: re.sub(r"_add", "\x1b[01;31m\\g<0>\x1b[m\x1b[K", text).encode(),
    "nul-padded": lambda text: text.encode() + bytes(500),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}
UNPACK = {"gzip": gzip.decompress, "xz": lzma.decompress}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "input"

    def store(data):
        path.write_bytes(data)
        return path

    return store


def meanings(path):
    return [meaning(program) for program in acoviz.load_all(path, target="gfx1100")]


def with_waits(program):
    return acoviz.run(program, "insert_waitcnt").result


@pytest.mark.parametrize("text", [ASSEMBLY, ACO], ids=["assembly", "aco"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(stored, form, text):
    assert meanings(stored(FORMS[form](text))) == meanings(stored(text.encode()))


@pytest.mark.parametrize("text", [ASSEMBLY, ACO], ids=["assembly", "aco"])
@pytest.mark.parametrize("form", FORMS)
def test_rewriting_changes_no_other_byte(stored, form, text):
    expected = rewrite(stored(text.encode()), with_waits, target="gfx1100").after
    assert expected.count("s_waitcnt") > text.count("s_waitcnt")
    data = rewrite(stored(FORMS[form](text)), with_waits, target="gfx1100").data
    unpack = UNPACK.get(form, bytes)
    assert unpack(data) == unpack(FORMS[form](expected))


def test_rewriting_a_log_keeps_its_noise():
    rewritten = rewrite(acoviz.example_log(), acoviz.strip, target="gfx1100")
    code = "\ts_", "\tv_interp", "\tlds_param"  # waits, and what has a wait as a field
    others = [[line for line in text.split("\n") if not line.startswith(code)] for text in rewritten[:2]]
    assert others[0] == others[1]
    assert len(rewritten.after) < len(rewritten.before)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.text(st.characters(min_codepoint=0xA0, max_codepoint=0xFF), max_size=30),
    st.sampled_from(["utf-8", "latin-1", "utf-16"]),
)
def test_no_comment_misleads_the_decoder(stored, comment, encoding):
    data = f"s_nop\u00a01 ; {comment}\n".encode(encoding)
    rewritten = rewrite(stored(data), lambda program: program, target="gfx900")
    assert (rewritten.before.lstrip("\ufeff"), rewritten.data) == (data.decode(encoding), data)


@pytest.mark.parametrize(
    "change", [str.upper, lambda text: text.replace(" ", "\t"), lambda text: text.replace(", ", ",")]
)
def test_letter_case_and_spacing_do_not_matter(change):
    def summary(text):
        program = acoviz.parse(text, index=1)
        return (
            program.target,
            program.wgp_mode,
            program.entry,
            [each._replace(targets=()) for each in program.instructions],
        )

    assert summary(change(ASSEMBLY)) == summary(ASSEMBLY)


def test_a_paste_in_markdown_is_read_between_its_fences():
    text = "It hangs, s_nop or not:\n```asm\ns_nop 1\n```\nand then\n```\ns_endpgm\n```\nThanks!"
    program = acoviz.parse(text, "gfx900")
    assert [(each.name, each.line) for each in program.instructions] == [("s_nop", 3), ("s_endpgm", 7)]
    assert str(program) == text


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"s_endpgm")))
    assert acoviz.load("-", target="gfx900").file == "<stdin>"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"Dear all,\nmy shader hangs.\n", "it has no instructions"),
        (bytes(range(256)) * 8, "it has no instructions"),
        (gzip.compress(b"s_endpgm")[:-6], "cannot decompress"),
        (b"\x7fELF\x02\x01", "this ELF file is damaged"),
        (b"__CLANG_OFFLOAD_BUNDLE__\0", "offload bundle is damaged"),
        (b"BC\xc0\xde\x35\x14", "LLVM bitcode"),
        ("s_endpgm\n".encode("utf-16-le"), "UTF-16 needs its byte-order mark"),
        (b"12 | s_endpgm\n", ":1: there is text before the instruction"),
        (b"// target: gfx900\ns_nop 0\n" + b"(then repeated 9999 times)\n" * 201, "more than 2,000,000 instructions"),
        (b"#define N 4\ns_nop N\n", "#define needs the C preprocessor"),
        (b"s_nop 0\n" + b"x" * (limits.LONGEST_LINE + 1), ":2: the line has more than"),
        (b"s_endpgm\n", "does not say which GPU"),
        (b"// target: gfx1110\ns_endpgm\n", "unknown target 'gfx1110'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_short_message(stored, data, cause):
    with pytest.raises(acoviz.AcovizError, match=cause) as raised:
        acoviz.load_all(path := stored(data))
    assert str(raised.value).startswith(str(path))
    assert len(str(raised.value)) < len(str(path)) + 800


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in tmp_path / "absent.s", tmp_path:
        with pytest.raises(acoviz.AcovizError, match=r"cannot open it|this is a folder"):
            acoviz.load(path)


@pytest.mark.parametrize("form", ["plain", "gzip", "xz"])
def test_the_size_limit_holds_after_decompression(stored, monkeypatch, form):
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    with pytest.raises(acoviz.AcovizError, match="it holds more than"):
        acoviz.load(stored(FORMS[form]("s_nop 0\n" * 200)), target="gfx900")


@pytest.mark.parametrize("line", ["\ts_nop 0\n", "\t v1: %1:v[0] = v_mov_b32 0\n", "l:\n; c\ns_nop 0\n"])
def test_the_instruction_limit(monkeypatch, line):
    monkeypatch.setattr(limits, "MOST_INSTRUCTIONS", 5)
    lines = [line.replace("l:", f"l{n}:") for n in range(6)]
    assert len(acoviz.parse("".join(lines[:5]), "gfx900").instructions) == 5
    with pytest.raises(acoviz.AcovizError, match="more than 5 instructions"):
        acoviz.parse("".join(lines), "gfx900")
