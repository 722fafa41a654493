"""The PTO micro-instructions, which work on vector registers and masks."""
