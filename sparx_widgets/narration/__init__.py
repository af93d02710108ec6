"""Names, sentences and questions. Every word comes from a template."""
