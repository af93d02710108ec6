def pytest_collectstart(collector):
    """A lesson stores its stills as PNG alone, so their HTML has nothing to be compared with."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
