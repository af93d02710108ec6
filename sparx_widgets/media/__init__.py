"""Read each kind of input: a table, pixels, a sequence, a text or a photo."""
