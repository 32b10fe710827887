import acoviz
from acoviz.dataflow import solve
from acoviz.hazards.engine.checking import CheckHazards, is_sure


def assemble(code, target, wave_size=64):
    """`code` has `;` between its lines, so that the nth of them is line n."""
    return acoviz.parse("".join(f"{line.strip()}\n" for line in code.split(";")), target=target, wave_size=wave_size)


def insert_nops(code, target, wave_size=64, **options):
    return acoviz.run(assemble(code, target, wave_size), "insert_NOPs", **options)


def repairs(record):
    """(line, text) of what a pass inserted or rewrote."""
    return [(edit.instruction.line, edit.instruction.text) for _, edit in record.edits()]


def inserted(code, target, wave_size=64, **options):
    return repairs(insert_nops(code, target, wave_size, **options)["insert_NOPs"])


def faults(code, target, wave_size=64, **options):
    """(line, rule, whether it is sure) of what the checker finds."""
    record = solve(CheckHazards(assemble(code, target, wave_size), **options))
    return [(edit.instruction.line, edit.reasons[0].rule, is_sure(edit.reasons[0])) for _, edit in record.edits()]


def found(code, target, wave_size=64, strict=True):
    """(line, severity, rule) of all that a whole check reports."""
    report = acoviz.check(assemble(code, target, wave_size), strict=strict)
    return [(each.line, each.severity, each.rule) for each in report.findings]


def repaired(code, target, wave_size=64):
    return [each.text for each in acoviz.fix(assemble(code, target, wave_size), strict=True).result.instructions]
