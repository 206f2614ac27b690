"""The catalogue stage."""
