"""Assembly that several tests read."""

import re
import subprocess

import pytest

from acoviz.syntax.tools import find_tool

needs_llvm = pytest.mark.skipif(not find_tool("llvm-mc"), reason="needs llvm-mc and llvm-objdump on PATH")

TWO_FUNCTIONS = """\
\t.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
\t.text
\t.type\ttwice,@function
twice:                                  ; @twice
\ts_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
\tv_add_f32_e32 v0, v0, v0
\ts_setpc_b64 s[30:31]
.Lfunc_end0:
\t.size\ttwice, .Lfunc_end0-twice
\t.globl\ttotal
\t.p2align\t8
\t.type\ttotal,@function
total:                                  ; @total
; %bb.0:
\ts_load_b64 s[0:1], s[0:1], 0x0
\tv_cmp_gt_u32_e32 vcc, 8, v0
\ts_and_saveexec_b64 s[2:3], vcc
\ts_cbranch_execz .LBB1_3
; %bb.1:
\ts_waitcnt lgkmcnt(0)
.LBB1_2:                                ; =>This Inner Loop Header: Depth=1
\tglobal_load_b32 v1, v0, s[0:1] offset:16 ; the next value
.Ltmp0:
\tv_add_f32_e32 v2, v1, v2
\ts_cbranch_scc1 .LBB1_2
.LBB1_3:
\ts_endpgm
\t.section\t.rodata,"a",@progbits
\t.p2align\t6, 0x0
\t.amdhsa_kernel total
\t\t.amdhsa_next_free_vgpr 3
\t\t.amdhsa_next_free_sgpr 4
\t\t.amdhsa_wavefront_size32 0
\t\t.amdhsa_workgroup_processor_mode 0
\t.end_amdhsa_kernel
"""

METADATA = """\
\t.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .offset:         0
        .size:           8
    .max_flat_workgroup_size: 128
    .name:           total
    .symbol:         total.kd
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx1100
...
\t.end_amdgpu_metadata
"""

BY_HAND = """\
// target: gfx90a
.set vgprA, 4
count = 2
start: buffer_load_dwordx4 v[vgprA+0:vgprA+3], v0, s[8:11], 0, offen, offset:4 * count  /* one tile */
  S_WAITCNT VMCNT(count - 2) & LGKMCNT(0)
1:
  v_mfma_f32_4x4x1f32 acc[0:3], v[vgprA], v5, acc[0:3]
  v_mov_b32_dpp v1, v2 quad_perm:[1, 0, 3, 2] row_mask:0xf
  v_fma_f32 v1, -|v2|, neg(1.0), (1 << 4) | 3 mul:2
  s_cbranch_scc0 1b
  s_endpgm
"""


def assemble(text, target, *options):
    command = [find_tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", *options]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    assert not done.returncode, done.stderr.decode()
    return done.stdout


def encodings(lines, target, wave_size):
    wide = ["-mattr=+wavefrontsize64"] if wave_size == 64 else []
    return re.findall(r"encoding: (.*)", assemble("\n".join(lines), target, "-show-encoding", *wide).decode())


def meaning(program):
    """All that a reader should get the same from any form of one file."""
    blocks = [(block.linear_preds, block.instructions) for block in program.blocks]
    return (
        program.name,
        program.target,
        program.wave_size,
        program.entry,
        blocks,
        [i.line for i in program.instructions],
    )
