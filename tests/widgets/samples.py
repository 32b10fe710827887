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

MARKUP = "<img src=x onerror=alert(1)></script><b>&amp;"
