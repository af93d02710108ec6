"""Our copies of the user's rows: their schema, their encoding, their privacy and their checks."""
