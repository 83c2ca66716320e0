"""Records one trace for each engine, and compares them."""
