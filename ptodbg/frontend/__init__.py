"""From text to the program form."""
