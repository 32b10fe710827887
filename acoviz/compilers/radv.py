"""SPIR-V to a log of all of ACO's stages, from a RADV that is told to pretend it has the chip."""

from __future__ import annotations

import json
import os
import re
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from acoviz.compilers.running import CompileError, Job, Output, last_lines, run
from acoviz.compilers.spirv import EntryPoint, entry_points
from acoviz.isa.targets import Target

FOLLOWED_VERSION = (26, 2)
"""The Mesa whose passes acoviz reproduces."""
CHILD = str(Path(__file__).with_name("radv_child.py"))
_SHIM = "libamdgpu_noop_drm_shim.so"
_MANIFEST_FOLDERS = ("/etc", "/usr/local/share", "/usr/share")
_ODD_FAMILY_NAMES = {"gfx1103": ["gfx1103_r1"]}
_MARKER = "acoviz: the device is ready"
"""Before it, an older RADV prints the shaders that it builds for its own use."""
_INSTALL = "Install mesa-vulkan-drivers (Debian, Ubuntu, Fedora) or vulkan-radeon (Arch)."
_OWN_BUILD = "name a build's libvulkan_radeon.so, or its manifest, with compiler= (--compiler in a cell or a command)."


class Disguise(NamedTuple):
    """How a driver is made to believe in a chip."""

    family: str
    shim: str


_working: dict[tuple[str, str], Disguise] = {}
"""By driver and target. Mesa has renamed chips, and each wrong name costs a process."""


def compile_spirv(job: Job, module: bytes) -> list[Output]:
    """One log for each entry point."""
    entries, driver = entry_points(module, job.file), find_driver(job.tool, job.file)
    with TemporaryDirectory(prefix="acoviz-") as folder:
        manifest = write_manifest(Path(folder), driver)
        return [_compile_entry(job, module, entry, driver, manifest) for entry in entries]


def write_manifest(folder: Path, driver: str) -> Path:
    """A manifest of our own keeps every other driver out."""
    icd = {"library_path": driver, "api_version": "1.3.0"}
    (folder / "radv.json").write_text(json.dumps({"file_format_version": "1.0.0", "ICD": icd}))
    return folder / "radv.json"


def find_driver(named: str = "", file: str = "") -> str:
    """The library of the build that the user named, or else of the installed one."""
    if sys.platform != "linux":
        raise CompileError("GLSL and SPIR-V need RADV, which runs only on Linux", file=file)
    if named:
        if not Path(named).is_file():
            raise CompileError(f"there is no driver {named}", file=file, hint=f"To use your own, {_OWN_BUILD}")
        return _library_of(Path(named)) if named.endswith(".json") else str(Path(named).absolute())
    folders = *os.environ.get("XDG_DATA_DIRS", "").split(os.pathsep), *_MANIFEST_FOLDERS
    for folder in filter(None, folders):
        for name in f"radeon_icd.{os.uname().machine}.json", "radeon_icd.json":
            if (manifest := Path(folder, "vulkan", "icd.d", name)).is_file():
                return _library_of(manifest)
    raise CompileError("GLSL and SPIR-V need the RADV driver, which is not installed", file=file, hint=_INSTALL)


def _library_of(manifest: Path) -> str:
    try:
        library: str = json.loads(manifest.read_bytes())["ICD"]["library_path"]
        return str(manifest.absolute().parent / library) if "/" in library else library
    except (OSError, ValueError, LookupError, TypeError):
        raise CompileError("this is not the manifest of a Vulkan driver", file=str(manifest)) from None


def _find_shim(driver: str) -> str:
    """From Mesa 26, only this stand-in for the kernel's driver can force a chip. It has to be of the same build."""
    if "/" in driver:
        folders = [Path(driver).parent, Path(driver).parent.parent / "drm-shim"]  # installed, or in a build tree
    else:
        folders = [Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or ""), Path("/usr/lib64")]
    return next((str(folder / _SHIM) for folder in folders if (folder / _SHIM).is_file()), "")


def _environment(job: Job, disguise: Disguise, manifest: Path) -> dict[str, str]:
    """The user's own RADV_DEBUG and the like stay in force, so that a driver's switches can be tried."""
    wave32 = ["cswave32", "pswave32", "gewave32"] * (job.wave_size == 32)
    lists = {
        "RADV_DEBUG": ["shaders", "preoptir", "nocache"],
        "ACO_DEBUG": ["perfinfo", "liveinfo", *(() if job.late_schedulers else ("nosched-vopd", "nosched-ilp"))],
        "RADV_PERFTEST": ["gpl", *wave32],
    }
    switches = {name: ",".join(filter(None, [os.environ.get(name), *words])) for name, words in lists.items()}
    return {**os.environ, **switches, **forcing_environment(disguise, manifest)}


def forcing_environment(disguise: Disguise, manifest: Path) -> dict[str, str]:
    environment = {
        **dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), str(manifest)),
        **dict.fromkeys(("RADV_FORCE_FAMILY", "AMDGPU_GPU_ID"), disguise.family),
        "VK_LOADER_LAYERS_DISABLE": "~all~",
        "MESA_SHADER_CACHE_DISABLE": "true",
    }
    return environment | {"LD_PRELOAD": disguise.shim} if disguise.shim else environment


def disguises(target: Target, driver: str) -> list[Disguise]:
    """The ways to try, likeliest first."""
    if known := _working.get((driver, target.name)):
        return [known]
    names = [*target.chips[:1], target.name, *_ODD_FAMILY_NAMES.get(target.name, []), *target.chips[1:2]]
    return [Disguise(name, shim) for shim in dict.fromkeys([_find_shim(driver), ""]) for name in names]


def _compile_entry(job: Job, module: bytes, entry: EntryPoint, driver: str, manifest: Path) -> Output:
    if not job.target.aco:
        message = f"RADV does not drive {job.target}, so GLSL and SPIR-V cannot be used"
        raise CompileError(message, file=job.file, hint="HIP, OpenCL and Triton can be compiled for it.")
    for disguise in disguises(job.target, driver):
        request = {**entry._asdict(), "family": disguise.family, "marker": _MARKER, "wave_size": job.wave_size}
        done = run(
            [sys.executable, "-P", CHILD],
            job.file,
            data=f"{json.dumps(request)}\n".encode() + module,
            environment=_environment(job, disguise, manifest),
        )
        told: dict[str, Any] = {}
        for line in re.findall(r'^\{".*\}$', done.text, re.MULTILINE):
            told |= json.loads(line)
        if "version" in told:
            _working[driver, job.target.name] = disguise
            return _output(job, entry, told, done.messages.rpartition(f"{_MARKER}\n")[2])
        if "no_loader" in told:
            hint = "Install libvulkan1 (Debian, Ubuntu) or vulkan-loader, and Python's package vulkan."
            raise CompileError("cannot load Vulkan", file=job.file, text=told["no_loader"], hint=hint)
        if "VkErrorIncompatibleDriver" in done.messages:
            hint = "Is it RADV, and are the libraries that it needs installed? ldd lists them."
            raise CompileError(f"cannot load the driver {driver}", file=job.file, hint=hint)
    hint = (
        "It may be too old for that chip. From Mesa 26 it also needs the package mesa-drm-shim, which has fewer chips."
        f"\nInstall a newer mesa-vulkan-drivers, or {_OWN_BUILD}"
    )
    raise CompileError(f"the driver {driver} cannot compile for {job.target}", file=job.file, hint=hint)


def _output(job: Job, entry: EntryPoint, told: dict[str, Any], log: str) -> Output:
    compiler = "Mesa " + ".".join(map(str, told["version"]))
    if "wave_size" not in told:
        causes = re.findall(
            r"^.*(?:SPIR-V (?:parsing FAILED|WARNING).*\n.*\n.*|ACO ERROR.*\n.*\n.*|Unimpl.*)", log, re.M
        )
        hint = f"{last_lines(causes[-1] if causes else log)}\nThe shader may use what this Mesa or this chip lacks."
        raise CompileError(f"{compiler} failed on this shader", file=job.file, hint=hint.strip())
    followed = ".".join(map(str, FOLLOWED_VERSION))
    caveat = f"acoviz's passes follow Mesa {followed}, and may place waits and nops differently from {compiler}."
    is_followed = tuple(told["version"][:2]) == FOLLOWED_VERSION
    name = "" if entry.name == "main" else entry.name
    return Output(log, compiler, "" if is_followed else caveat, name, told["wave_size"])
