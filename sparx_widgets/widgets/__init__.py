"""Traits and recomputing. The only home of anywidget."""
