"""From scores to events, and the records that report them."""
