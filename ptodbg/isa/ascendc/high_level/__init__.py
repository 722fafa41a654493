"""The high-level API. Each call is its documented result, its scratch and its restrictions."""
