"""The interop stage."""
