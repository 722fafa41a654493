"""The one form that every language is read into: ops, types, regions, source spans and findings."""
