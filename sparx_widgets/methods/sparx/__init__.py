"""SpArX: sparsify a network by clustering its neurons (Ayoobi, Potyka and Toni, 2023)."""
