"""Hardware facts as tables: targets, registers, opcodes, counters and encodings."""
