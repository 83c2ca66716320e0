"""Compares two runs, and fails if a row has become slower."""
