"""Words and numbers become the widget's payload, figures, tables and pages."""
