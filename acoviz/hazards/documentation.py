"""Writes docs/hazards.md from the rules: `python -m acoviz.hazards.documentation > docs/hazards.md`."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import fill

from acoviz.dataflow import PassTrace, solve
from acoviz.hazards.engine.checking import CheckHazards
from acoviz.hazards.engine.rule import declared_fields
from acoviz.hazards.rule_catalogue import CatalogueEntry, catalogue
from acoviz.passes.insert_nops import InsertNops

_INTRODUCTION = """\
# Hazards

<!-- Generated from the rules: python -m acoviz.hazards.documentation > docs/hazards.md -->

A hazard is a pair or chain of instructions that misbehaves unless something separates them. This page lists every
hazard that acoviz knows. Look here when a finding or an explanation names a rule.

For example, on gfx942 the result of `v_rcp_f32` is not ready for the very next instruction:

```python
import acoviz

program = acoviz.parse("v_rcp_f32 v2, v1\\nv_mul_f32 v3, v0, v2", target="gfx942")
print(acoviz.check(program).findings[0].message)
```

```text
Line 1 wrote v2 in the transcendental unit, line 2 reads it. TransWriteThenVALU needs 1 wait state between them,
and finds none.
```

A wait state is one instruction, and `s_nop N` is N + 1 of them. So the repair is an `s_nop 0`, as the entry for
[TransWriteThenVALU](#transwritethenvalu) shows. In a notebook, `acoviz.hazards.catalogue("gfx942")` gives the same
entries, each with its `.example` as a program. To add a rule or switch one off, see [Writing a hazard rule](rules.md).

## The pass and the checker

The pass `insert_NOPs` applies the rules as ACO does. `check` applies them as the hardware needs them, going by ACO,
LLVM and AMD's guides; none has been tried on a GPU. Where the two differ, the entry says how. A rule has ACO's name
where ACO has one. `sa_sdst(0)` and the like are fields of `s_waitcnt_depctr`, which GFX12 calls `s_wait_alu`.

ACO has none of the rules that only CDNA or gfx1250 needs. They follow LLVM 22 and AMD's guides. On CDNA the pass takes
the longer of their waits. On gfx1250 only the checker runs.

Before a call or a jump to code that it cannot see, the pass ends every open hazard, as ACO does. The checker does
not report hazards that would end in such code.

## Errors, warnings and strict mode

An error breaks a rule that AMD documents, a hardware bug that LLVM and ACO both work around, or one that was seen to
fail on hardware. The checker only warns in these cases, and the finding says which it is:

| case | example |
|---|---|
| kernels in daily use skip this fixed wait on their only path | VALU right after `v_readlane_b32` on gfx942 |
| AMD's guides and LLVM disagree | a change of opcode on one MFMA accumulator |
| it depends on what the text does not show | the two instructions may have no lane in common |
| something in between takes longer than one wait state | a barrier; on CDNA, a taken branch or a busy MFMA unit |
| code in between could not be read | a word that the disassembler does not know |
| the shortest way between the two cannot run, or that could not be decided | they stand under opposite conditions |

The kernels in daily use are the hand-written ones of ROCm/aiter.

What only a compiler guards against, where AMD asks for nothing, is not reported by default. An example is
`v_cndmask_b32` straight after its compare on gfx942. The report counts those places in one line. `strict=True` or
`--strict` makes them warnings, and makes `fix` repair them. Either way, no advice takes such a guard out.

An `s_delay_alu` that names a result which the delayed instruction does not use is a note, `stale-delay`. It costs time,
but cannot make a result wrong.

## What is left out

The rules cover LLVM's `GCNHazardRecognizer.cpp` and `AMDGPUWaitSGPRHazards.cpp`, and ACO's `aco_insert_NOPs.cpp` and
`README-ISA.md`, but for these guards. Those that are waits for memory are in [Checking](checking.md).

| guard | why it has no rule |
|---|---|
| LLVM pads after a VALU write that has been overwritten since | the reader no longer gets that value |
| LLVM takes a load into LDS for a VALU instruction | AMD's guides class it as a memory instruction |
| LLVM pads around inline assembly, which might hold anything | the checker reads what it does hold |
| LLVM 22 pads after packed instructions, such as `v_pk_mul_f32` | a slip that later releases have mended |
| LLVM pads for the longest MFMA in flight on gfx908 | the checker knows which one wrote the register |
| LLVM lets only a wait for all counters end a hazard on an access's operands | a finished access has read them |
| LLVM's MFMA padding ratio, co-execution slots and culling of SGPR hazards | they are for speed |
| ACO waits between `s_setreg` and an access to another hardware register | it does not track which; the checker does |
| ACO assumes a hazard where its search gives up | the checker's search has no limit |
| ACO ends every hazard before other code | that is not in the text; strict mode asks for the waits that LLVM has too |
| ACO guards the start of a later shader part | the part before it is not in the text |
| a branch by exactly 0x3f words on GFX10.1 | the assemblers of LLVM and ACO both mend it |
| a misaligned FLAT access to LDS on GFX10.1 | it depends on the address, and no wait helps |
| an SGPR offset escapes a buffer's bounds check on GFX6 and GFX7 | likewise |

## The rules
"""


def page() -> str:
    entries = catalogue()
    index = [f"| [{e.name}](#{e.name.lower()}) | {e.generations} | {e.runs_in} |" for e in entries]
    parts = [_INTRODUCTION.rstrip(), "\n".join(["| rule | affects | runs in |", "|---|---|---|", *index])]
    return "\n\n".join([*parts, *(part for entry in entries for part in _section(entry))]) + "\n"


def _section(entry: CatalogueEntry) -> Iterator[str]:
    yield f"### {entry.name}"
    state = ", ".join(f"`{name}`" for name in declared_fields(entry.rule))
    facts = {
        "Affects": f"{entry.generations}.",
        "Trigger": entry.trigger,
        "Mitigation": entry.mitigation,
        "Pass and checker": entry.caution,
        "State": f"{state or 'None'}.",
        "Source": f"{entry.source.rstrip('.')}.",
    }
    items = (f"- **{label}:** {text}" for label, text in facts.items() if text)
    yield "\n".join(fill(item, 120, subsequent_indent="  ", break_on_hyphens=False) for item in items)
    yield "\n".join(["```asm", *_repaired_example(entry), "```"])


def repair_of_example(entry: CatalogueEntry) -> PassTrace:
    """By the pass, or by the checker where the pass does not apply the rule."""
    program = entry.example
    record = solve(InsertNops(program))
    by_pass = any(reason.rule == entry.name for _, edit in record.edits() for reason in edit.reasons)
    return record if by_pass else solve(CheckHazards(program))


def _repaired_example(entry: CatalogueEntry) -> Iterator[str]:
    program, record = entry.example, repair_of_example(entry)
    marks = {edit.instruction.id: "inserted" if edit.action == "insert" else "changed" for _, edit in record.edits()}
    yield f"; {program.target}{':xnack+' if program.xnack else ''} wave{program.wave_size}"
    for block in record.result.blocks:
        if label := block.header.strip():
            yield label
        for instruction in block.instructions:
            mark = marks.get(instruction.id)
            yield f"{instruction.text:<40}  ; {mark}" if mark else instruction.text


if __name__ == "__main__":
    print(page(), end="")
