"""One module for each library whose networks can be read, named ``<package>_models``."""
