"""From graphs to what people see: words, story, layout, payload and figures."""
