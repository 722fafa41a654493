"""Moving through a run, forwards and back: history, stepping, breakpoints and traces."""
