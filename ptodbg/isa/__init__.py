"""What instructions mean. Each is one record, in a module of one of the packages here."""
