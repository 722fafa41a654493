"""Small programs of our own, for `ptodbg --example NAME`."""
