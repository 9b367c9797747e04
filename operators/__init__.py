"""The built-in operators, written against the public API like anyone else's."""
