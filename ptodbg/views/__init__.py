"""What to show, free of any toolkit."""
