"""A scene as JSON for the front end, and as an offline page."""
