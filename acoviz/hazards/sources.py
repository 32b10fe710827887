"""Where the rules come from."""

ACO = "ACO's aco_insert_NOPs.cpp"
ACO_README = "ACO's README-ISA.md"
ACO_NOTES = "ACO's README-ISA.md and aco_insert_NOPs.cpp"
LLVM = "LLVM's GCNHazardRecognizer.cpp"
WAIT_STATE_TABLE = "AMD's CDNA3 ISA guide, section 4.5"
MATRIX_TABLE = "AMD's CDNA3 ISA guide, section 7.5"

ONLY_LLVM = "LLVM guards against it, but AMD is not known to ask for that"
ONLY_LATER_LLVM = "releases after LLVM 22 guard against it, but AMD is not known to ask for that"
ONLY_ACO = "ACO guards against it, but LLVM does not, and AMD is not known to ask for that"
ONLY_COMPILERS = "compilers guard against it, but AMD's guides do not describe it"


def in_llvm(function: str) -> str:
    return f"{function} in {LLVM}"


def cite(other_source: str, llvm_function: str) -> str:
    return f"{other_source}; {in_llvm(llvm_function)}"
