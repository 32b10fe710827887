"""Small files to compare, and the command that does it."""

from click.testing import CliRunner

from acoviz.cli import main


def kernels(path, **bodies):
    text = "".join(f"\t.type {name},@function\n{name}:\n{body}\n\ts_endpgm\n" for name, body in bodies.items())
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'.amdgcn_target "amdgcn-amd-amdhsa--gfx900"\n{text}')
    return str(path)


def command(*arguments):
    return CliRunner().invoke(main, ["compare", *map(str, arguments)])
