"""Every sentence and label, and how they are filled in."""
