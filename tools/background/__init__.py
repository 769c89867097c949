"""Rebuilds models/background.npz, the presumed negatives of `train`, from media that anyone may use."""
