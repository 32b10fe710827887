"""HIP, OpenCL and LLVM IR, through the installed clang."""

import pytest

import acoviz
from acoviz.compilers import CompileError, recompile
from tests.compilers.tools import HIP, OPENCL, errors, names, needs_clang

pytestmark = needs_clang

WHOLE_PROGRAM = """\
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
template <int N> __global__ __launch_bounds__(N) void sum(const float4 *in, const half *scale, float *out) {
    __shared__ float tile[N];
    float4 v = 2 * in[blockIdx.x * blockDim.x + threadIdx.x] + make_float4(gridDim.x, 0, 0, 0);
    tile[threadIdx.x] = sqrtf(v.x) + expf(v.w) * __half2float(*scale);
    __syncthreads();
    float total = tile[N - 1 - threadIdx.x];
    for (int step = warpSize / 2; step; step /= 2) total += __shfl_down(total, step);
    atomicAdd(out, total);
}
int main() {
    float *out;
    hipMemPool_t pool;
    if (hipHostMalloc(&out, 4, hipHostMallocMapped | hipHostMallocCoherent) != hipSuccess)
        return hipDriverGetVersion(0);
    sum<256><<<dim3(4, 4), 256>>>(nullptr, nullptr, out);
}
"""
IR = """\
define amdgpu_kernel void @copy(ptr addrspace(1) %p) {
  %v = load volatile i32, ptr addrspace(1) %p
  store volatile i32 %v, ptr addrspace(1) %p
  ret void
}
"""


def lines_of(program, part):
    return [each.source.line for each in program.instructions if part in each.name]


@pytest.mark.parametrize("target", ["gfx803", "gfx942", "gfx1030", "gfx1201", "gfx1250"])
def test_instructions_have_the_lines_of_the_text(target):
    (program,) = acoviz.compile(HIP, "hip", target)
    loads = [each for each in program.instructions if each.opcode.is_flat and each.definitions]
    assert (program.name, program.target.name) == ("twice", target)
    # On gfx1250 the second load shares a clause with a store, and LLVM gives a clause one line.
    assert [str(each.source) for each in loads] == ["source.hip:3", f"source.hip:{4 if target == 'gfx1250' else 5}"]
    assert lines_of(program, "store") == [4, 6]
    assert program.source_texts == {"source.hip": HIP}
    assert not errors(program)


@pytest.mark.parametrize(
    ("target", "wave_size", "steps"), [("gfx942", None, 6), ("gfx1100", None, 5), ("gfx1100", 64, 6)]
)
def test_a_whole_program_compiles_without_rocm(target, wave_size, steps):
    (program,) = acoviz.compile(WHOLE_PROGRAM, "hip", target, wave_size=wave_size)
    assert lines_of(program, "s_barrier") == [7]  # not a line of the header
    assert lines_of(program, "bpermute") == [9] * steps
    assert (program.workgroup_size, program.wave_size, program.compilation.caveat) == (256, 2**steps, "")
    assert not errors(program)


def test_a_file_with_its_own_definitions_gets_no_header():
    text = "typedef float float4 __attribute__((ext_vector_type(4)));\n"
    text += "__attribute__((global)) void k(float4 *x) { *x = x->wzyx; }"
    assert "global_store_dwordx4" in names(acoviz.compile(text, "hip", "gfx942")[0])


def test_opencl_gives_its_kernels_once_with_the_builtins_inlined():
    (program,) = acoviz.compile(OPENCL, "opencl", "gfx1030")
    assert lines_of(program, "v_sqrt") == [3] * 4
    assert not program.compilation.caveat


def test_a_builtin_that_stays_a_call_is_named():
    (program,) = acoviz.compile(OPENCL.replace("sqrt", "tgamma"), "opencl", "gfx1030")
    assert "tgamma" in program.compilation.caveat
    assert program.compilation.caveat in repr(program)


def test_llvm_ir():
    assert "s_wait_loadcnt" in names(acoviz.compile(IR, "llvm", "gfx1201")[0])
    with pytest.raises(CompileError) as caught:
        acoviz.compile(IR.replace("store", "stor"), "llvm", "gfx1201")
    assert (caught.value.file, caught.value.line) == ("source.ll", 3)


def test_options_and_settings_reach_the_compiler():
    text = HIP.replace("64", "STEP")
    (program,) = acoviz.compile(text, "hip", "navi31", options=["-DSTEP=100"], wave_size=64, wgp_mode=False)
    assert "offset:400" in str(program)
    assert ".amdhsa_workgroup_processor_mode 0" in program.compilation.output
    edited = recompile(program, text.replace("STEP", "2 * STEP"))
    assert ("offset:800" in str(edited), edited.wave_size, edited.wgp_mode) == (True, 64, False)


@pytest.mark.parametrize(
    "host", ["std::string name() { return {}; }", "float f(float *a) { memset(a, 0, 4); return std::fabs(*a); }"]
)
def test_a_file_may_rely_on_the_standard_headers_that_rocms_header_includes(host):
    (program,) = acoviz.compile(HIP + host, "hip", "gfx942")
    assert names(program) == names(acoviz.compile(HIP, "hip", "gfx942")[0])


def test_a_host_name_that_another_one_hides_is_supplied_too():
    host = "void f() { hipModule_t module; int done = hipModuleLoad(&module); }\nhipExtent g();"
    assert len(acoviz.compile(HIP + host, "hip", "gfx942")) == 1


@pytest.mark.parametrize("start", ["", "#include <cmath>\n", "#include <math.h>\n"])
def test_a_mathematical_function_without_a_short_form_stays_a_call_and_is_named(start):
    text = "__global__ void k(float *x) { if (!isnan(*x)) *x = atan2f(x[1], x[2]) + __mul24(threadIdx.x, 3); }"
    (program,) = acoviz.compile(start + text, "hip", "gfx942")
    assert "not shown: atan2f" in repr(program)


def test_a_kernel_may_print_and_assert():
    text = '__global__ void k(int *x) { assert(*x); printf("%d", *x); }'
    (program,) = acoviz.compile(text, "hip", "gfx942")
    assert "s_trap" in names(program)
    assert "__ockl_printf_begin" in repr(program)


def test_folders_and_symbols_go_to_the_preprocessor(tmp_path):
    (tmp_path / "step.h").write_text("const int step = 2 * HALF;\n")
    text = HIP.replace("<hip/hip_runtime.h>", "<step.h>").replace("64", "step")
    (program,) = acoviz.compile(text, "hip", "gfx942", include_dirs=[tmp_path], defsyms={"HALF": 50})
    assert "offset:400" in str(program)
    assert recompile(program, text).instructions == program.instructions


@pytest.mark.parametrize(("text", "language"), [(HIP, "hip"), (OPENCL, "opencl")])
def test_a_targets_features_reach_the_compiler(text, language):
    (program,) = acoviz.compile(text, language, "gfx90a:xnack+")
    assert "gfx90a:xnack+" in recompile(program, text).compilation.output
    assert program.xnack


@pytest.mark.parametrize(("name", "language"), [("k.cpp", None), ("k.inc", "hip")])
def test_a_file_from_windows_is_compiled_by_its_name(tmp_path, monkeypatch, name, language):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(HIP.replace("\n", "\r\n").encode("utf-8-sig"))
    assert lines_of(acoviz.compile(name, language, "gfx942")[0], "store") == [4, 6]


@pytest.mark.parametrize(("text", "language"), [(f"#include <hip/hip_fp16.h>\n{HIP}", "hip"), (OPENCL, "opencl")])
def test_the_users_macros_do_not_reach_into_our_headers(text, language):
    text = text.replace("64", "N").replace("1.0f", "N * 1.0f")
    assert acoviz.compile(text, language, "gfx942", options="-DN=64 -D T=float -Dc=1 -Dvalue=2 -Daxis=0")


def test_the_same_source_gives_the_same_text():
    assert len({acoviz.compile(HIP, "hip", "gfx942")[0].compilation.output for _ in range(2)}) == 1


def test_a_files_name_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "src").mkdir()
    (tmp_path / "step.h").write_text("#error this is not the one beside the file\n")
    (tmp_path / "src" / "step.h").write_text("const int step = 64;\n")
    name = "src/-o $(touch x) \"é'.hip"
    (tmp_path / name).write_text(HIP.replace("<hip/hip_runtime.h>", '"step.h"').replace("64", "step"))
    (program,) = acoviz.compile(name, target="gfx942")
    assert {each.source.file for each in program.instructions if each.source} == set(program.source_texts) == {name}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["src", "step.h"]


def test_an_error_has_the_users_line_and_those_that_follow():
    with pytest.raises(
        CompileError, match=r"(?s)source.hip:4: use of undeclared identifier 'c'.*source.hip:6"
    ) as caught:
        acoviz.compile(HIP.replace("= a +", "= c +"), "hip", "gfx942")
    assert caught.value.text.strip() == "y[threadIdx.x] = c + a;"


def test_a_source_without_gpu_code_is_not_passed_as_clean():
    with pytest.raises(CompileError, match="no code for the GPU"):
        acoviz.compile("int main() {}", "hip", "gfx942")


@pytest.mark.parametrize(("text", "language"), [(HIP, "hip"), (OPENCL, "opencl"), (IR, "llvm")])
def test_a_chip_that_clang_lacks_names_the_package(text, language):
    with pytest.raises(CompileError, match=r"(?s)cannot compile for gfx940.*clang-22"):
        acoviz.compile(text, language, "gfx940")


def hip(source):
    return acoviz.compile(source, language="hip", target="gfx942")


def test_bfloat16_is_supplied_and_a_kernel_is_shown_by_its_plain_name():
    body = "x[threadIdx.x] = __float2bfloat16(2 * __bfloat162float(x[threadIdx.x]));"
    (program,) = hip(f"#include <hip/hip_bf16.h>\n__global__ void twice(__hip_bfloat16 *x) {{ {body} }}")
    assert "global_load_ushort" in names(program) and repr(program).startswith("twice")


def test_calls_are_inlined_and_an_array_of_vectors_stays_in_registers():
    (program,) = hip("""
        __device__ __attribute__((cold)) float4 fetch(const float4 *x, int i) { return x[i]; }
        __global__ void copy(const float4 *x, float4 *y, int n) {
            float4 held[4];
            for (int k = 0; k < n; k++) {
                for (int i = 0; i < 4; i++) held[i] = fetch(x, k + 64 * i + threadIdx.x);
                __syncthreads();
                for (int i = 0; i < 4; i++) y[k + 64 * i + threadIdx.x] = held[i];
            }
        }""")
    assert not [name for name in names(program) if name.startswith(("scratch", "s_swappc"))]


def test_a_plain_typo_gets_no_hint_at_rocm():
    with pytest.raises(CompileError, match="undeclared identifier") as caught:
        hip("__global__ void k(float *x) { x[0] = oops; }")
    assert "ROCm" not in str(caught.value)
