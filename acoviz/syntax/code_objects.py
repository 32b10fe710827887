"""Turns a code object (`.hsaco`, `.co`, `.o`) into the text that `llvm-objdump -d` prints for it."""

from __future__ import annotations

import io
from typing import NamedTuple

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from acoviz.errors import ReadError
from acoviz.isa.llvm_constants import ELF_MACHINES
from acoviz.isa.targets import GFX10, find_target
from acoviz.syntax.tools import find_tool, run_tool


class _Kernel(NamedTuple):
    wave32: int
    wgp_mode: int


def disassemble(data: bytes, file: str) -> str:
    """The target and the kernels' settings follow as directives, so that objdump's line numbers hold."""
    try:
        elf = ELFFile(io.BytesIO(data))
        machine, number = elf["e_machine"], elf["e_flags"] & 0xFF
        kernels = _kernels(elf) if machine == "EM_AMDGPU" else {}
    except Exception as error:  # pyelftools has no one class for what a damaged file makes it raise
        raise ReadError(f"this ELF file is damaged: {str(error)[:80]}", file=file) from None
    if machine != "EM_AMDGPU":
        hint = "`llvm-objdump --offloading` extracts the code objects of a HIP program."
        raise ReadError(f"this ELF file is for {machine}, not for an AMD GPU", file=file, hint=hint)
    if number not in ELF_MACHINES:
        raise ReadError(f"this code object is for a GPU that acoviz does not know (machine {number:#x})", file=file)
    target = find_target(ELF_MACHINES[number])
    if not (tool := find_tool("llvm-objdump")):
        hint = "Install LLVM or put ROCm's llvm/bin on PATH, or pass the assembly."
        raise ReadError("reading a code object needs llvm-objdump, which is not on PATH", file=file, hint=hint)
    has_modes = target.generation >= GFX10
    wave64 = has_modes and bool(kernels) and not any(kernel.wave32 for kernel in kernels.values())
    done = run_tool([tool, "-d", *["--mattr=+wavefrontsize64"] * wave64, "-"], data, file)
    if done.returncode or "not a recognized processor" in done.stderr:
        hint = f"The file may be damaged, or this LLVM too old for {target}."
        raise ReadError(f"{tool} cannot disassemble it", file=file, text=done.stderr.strip().split("\n")[0], hint=hint)
    lines = [done.stdout, f'.amdgcn_target "amdgcn-amd-amdhsa--{target}"']
    for name, kernel in kernels.items():
        modes = [f"wavefront_size32 {kernel.wave32}", f"workgroup_processor_mode {kernel.wgp_mode}"] * has_modes
        lines += f".amdhsa_kernel {name}", *(f"\t.amdhsa_{mode}" for mode in modes), ".end_amdhsa_kernel"
    return "\n".join(lines) + "\n"


def _kernels(elf: ELFFile) -> dict[str, _Kernel]:
    """From the 64-byte descriptors: bit 29 of COMPUTE_PGM_RSRC1, and bit 10 of the code properties."""
    kernels = {}
    tables = (section for section in elf.iter_sections() if isinstance(section, SymbolTableSection))
    for symbol in (each for table in tables for each in table.iter_symbols() if each.name.endswith(".kd")):
        if isinstance(symbol["st_shndx"], int):
            section = elf.get_section(symbol["st_shndx"])
            elf.stream.seek(section["sh_offset"] + symbol["st_value"] - section["sh_addr"])
            descriptor = elf.stream.read(64)
            kernels[symbol.name.removesuffix(".kd")] = _Kernel(descriptor[57] >> 2 & 1, descriptor[51] >> 5 & 1)
    return kernels
