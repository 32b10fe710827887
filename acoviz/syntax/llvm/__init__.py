"""LLVM's assembly syntax: compiler output, disassembly and code written by hand."""
