"""How an instruction's record is declared, and bound to an op."""
