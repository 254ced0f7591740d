"""What the paper adds to the product: ensembles of encoders, their export, and the study."""
