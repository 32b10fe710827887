"""May 2023: an export removes a register's ALU entry before it makes its own."""

from __future__ import annotations

import acoviz
from acoviz.history.change import Change, Story
from acoviz.history.recorded import recorded_shader
from acoviz.history.shared_entries import BlankedEntries, SharedEntries

CHANGE = Change(
    key="export-clears-alu-entry",
    title="An export clears a register's ALU entry",
    date="May 2023",
    merge_request=23213,
    affects="GFX11",
    story=Story(
        problem="One pass inserted both waits and s_delay_alu, with one entry for each register. An ALU write made "
        "an entry that later reads must respect. An export makes one that only later writes must respect, by expcnt. "
        "Memory and export instructions also clear all ALU delays.",
        before="The export's entry is merged into the ALU's, and the clearing only blanks the delay. The merged entry "
        'has "wait on read" and expcnt, so a read gets a needless s_waitcnt expcnt(0).',
        after="ALU state is updated first, and an entry left with no counter is removed. A read waits for nothing; "
        "a write still waits for expcnt(0).",
        today="insert_waitcnt and insert_delay_alu are separate passes, and share no entry.",
    ),
    figures="gfx1100: 3,589 of 133,428 shaders changed; instructions -0.04%.",
    pass_name="insert_waitcnt",
    before=acoviz.Pipeline(replace=[BlankedEntries]),
    after=acoviz.Pipeline(replace=[SharedEntries]),
    today=acoviz.Pipeline(),
    example_text="""
        v_mov_b32 v0, 1.0
        exp mrtz v0, off, off, off
        v_add_f32 v1, v0, v0
    """,
    example_target="gfx1100",
    load_shader=lambda: recorded_shader("depth.frag", "gfx1100"),
)
