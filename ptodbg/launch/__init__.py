"""From a program's text and the user's choices to a device that is ready for its first step."""
