"""What changed between two datasets, two cuDNN manifests or two wheels."""
