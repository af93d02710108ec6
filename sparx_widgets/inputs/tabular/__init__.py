"""The user's table: its columns, their codes, and the inputs that each becomes."""
