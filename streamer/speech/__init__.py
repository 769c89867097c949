"""Where words come from: recognised speech and subtitle files. Both fill in the phrases of each second."""
