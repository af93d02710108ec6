"""Train a copy of a model to do without some rules, features or words, and measure the result."""
