"""The stages in order, for the command line and the Python API alike. Heavy imports come late."""
