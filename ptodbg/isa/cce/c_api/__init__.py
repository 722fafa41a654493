"""The C API (`asc_…`): thin C++ over the records of the other spellings."""
