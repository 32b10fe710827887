"""ACO IR and LLVM assembly, in and out; splitting logs."""
