"""The report and the live page, and what both are made of."""
