def explain(trace, instruction):
    return trace.reasons(instruction)
