"""The MLP and the traced network: how they are read, walked through and trained."""
