"""The REPL, on rich and prompt_toolkit."""
