"""What a kernel declares is its own, in a file of several."""

import acoviz
from acoviz.ir import Declared


def kernel(name, lds, vgprs):
    return f"""
\t.type {name},@function
{name}:
\ts_endpgm
\t.amdhsa_kernel {name}
\t\t.amdhsa_group_segment_fixed_size {lds}
\t\t.amdhsa_private_segment_fixed_size 24
\t\t.amdhsa_system_vgpr_workitem_id 1
\t\t.amdhsa_next_free_vgpr {vgprs}
\t\t.amdhsa_next_free_sgpr 10
\t.end_amdhsa_kernel
"""


METADATA = """
\t.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count: 4
    .args:
      - .size: 8
    .max_flat_workgroup_size: 256
    .sgpr_count: 16
    .sgpr_spill_count: 2
    .symbol: first.kd
    .vgpr_count: 1  # the descriptor says otherwise
    .vgpr_spill_count: 5
  - .max_flat_workgroup_size: 1024
    .reqd_workgroup_size:
      - 16
      - 8
      - 1
    .symbol: second.kd
amdhsa.version:
  - 1
  - 2
\t.end_amdgpu_metadata
"""


def test_each_kernel_has_its_own_resources():
    text = kernel("first", 256, 40) + kernel("second", 1024, "max(1, helper.num_vgpr)") + METADATA
    first, second = (acoviz.parse(text, "gfx942", index=index) for index in (0, 1))
    assert (first.lds_size, first.workgroup_size, second.lds_size, second.workgroup_size) == (256, 256, 1024, 128)
    assert first.declared == Declared(40, 4, 16, 24, 5, 2, None, 256, 2)
    assert second.declared == Declared(None, None, 10, 24, None, None, (16, 8, 1), 1024, 2)


def test_without_a_descriptor_the_compilers_comments_count():
    comments = "; Kernel info:\n; NumSgprs: 9\n; NumVgprs: 7\n; ScratchSize: 16\n; LDSByteSize: 64 bytes/workgroup\n"
    program = acoviz.parse(f".type main,@function\nmain:\ns_endpgm\n{comments}", "gfx1100")
    assert (program.lds_size, program.declared) == (64, Declared(vgprs=7, sgprs=9, scratch=16))


def test_a_fragment_declares_nothing():
    program = acoviz.parse("s_endpgm", "gfx1100")
    assert (program.lds_size, program.declared) == (None, Declared())
