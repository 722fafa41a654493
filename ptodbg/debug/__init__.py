"""Running a program under control: launch and inputs, history, names and breakpoints."""
