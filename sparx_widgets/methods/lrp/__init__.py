"""LRP-based argumentation (Sukpanichnant, Rago, Lertvittayakumjorn and Toni, 2021)."""
