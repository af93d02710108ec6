"""The refined method: fit a clustered MLP to the model's outputs, neurons and interventions."""
