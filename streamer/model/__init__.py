"""The model file, and how it turns seconds into scores."""
