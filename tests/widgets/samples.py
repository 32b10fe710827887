"""Small programs whose line numbers the explorer's tests rely on."""

TWO_LOADS = """\
buffer_load_dword v1, v0, s[8:11], 0 offen
buffer_load_dword v2, v0, s[12:15], 0 offen
v_mov_b32 v4, 1.0
v_mul_f32 v3, s3, v1
v_add_f32 v2, v3, v2
s_endpgm
"""

LOOP = """\
  s_mov_b32 s0, 0
.LBB0_1:
  v_add_f32 v2, v2, v1
  global_load_dword v1, v0, s[4:5]
  s_add_u32 s0, s0, 1
  s_cmp_lt_u32 s0, 8
  s_cbranch_scc1 .LBB0_1
.LBB0_2:
  v_mov_b32 v3, v1
  s_endpgm
"""

MASK_HAZARD = """\
v_cndmask_b32 v0, 0, 1, s[4:5]
s_mov_b32 s5, 0
s_mov_b32 s2, s5
s_endpgm
"""

RACE = TWO_LOADS.replace("v_mov_b32 v4, 1.0", "s_waitcnt vmcnt(1)")
"""Line 5 reads v2 too early."""

KERNEL_WITHOUT_WAITS = f"""\
.globl k
.type k,@function
k:
{TWO_LOADS}"""

MIXED = """\
s_waitcnt lgkmcnt(0)
s_waitcnt lgkmcnt(0)
global_load_dword v1, v0, s[4:5]
v_mov_b32 v2, v1
global_load_dword v1, v0, s[4:5]
v_mov_b32 v2, v1
ds_read_b32 v3, v0
v_add_f32 v2, v3, v3
s_endpgm
"""
"""A note at line 2, then errors at lines 4 and 6 that are one group, and another at line 8."""

DEALLOC = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)\ns_endpgm"

OLDER_ACO = """\
Compute Shader
disasm:
BB0:
  s_load_dword s8, s[0:1], 0x0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v1, 0
  v_mov_b32 v0, s8
  s_endpgm
"""
"""Today's passes would wait one line later."""

WITH_SOURCE = """\
.file 1 "/src" "scale.hip"
.loc 1 9 0
global_load_dword v1, v0, s[4:5]
.loc 1 12 0
s_waitcnt vmcnt(0)
;;#ASMSTART
v_add_f32 v2, v1, v1
;;#ASMEND
s_endpgm
"""

SOURCE_CODE = "\n" * 8 + "x = in[i]; // <b>&amp;\n\n\nx += x;"
"""What `WITH_SOURCE` is said to be compiled from."""

COMPILED = """
import dataclasses
compiled = acoviz.parse(WITH_SOURCE, target="gfx900")
compiled = dataclasses.replace(compiled, source_texts={compiled.instructions[0].source.file: SOURCE_CODE})
"""
"""Code to run, as in a notebook's cell."""

MARKUP = "<img src=x onerror=alert(1)></script><b>&amp;"

OWN_RULE = """
from acoviz.hazards import Hazard, Registers, Rule, checks, ends, nops, starts

class SqrtThenRead(Rule):
    trigger = "A square root is read at once."
    roots = Registers("wrote {}")

    @starts("v_sqrt_f32")
    def write(self, instruction):
        self.roots.add(instruction.writes, instruction)

    @ends("s_nop")
    def rest(self, instruction):
        self.roots.clear()

    @checks("VALU")
    def read(self, instruction, past):
        if read := self.roots & instruction.reads:
            return Hazard(nops(1), self.roots.chain(read), "reads {}", read)

own_program = acoviz.parse("v_sqrt_f32 v1, v0\\nv_mov_b32 v2, v1\\ns_endpgm", target="gfx900")
own_trace = acoviz.run(own_program, rules=[SqrtThenRead])
"""
"""Code to run, as in a notebook's cell."""
