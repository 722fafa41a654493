"""Elements in other places: gathers, scatters, transposes and sorts."""
