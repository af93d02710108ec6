"""Results as data frames, some with a plot."""
