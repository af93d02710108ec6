"""Arguments, the relations between them, and their semantics, on numpy alone."""
