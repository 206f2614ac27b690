"""The expr stage."""
