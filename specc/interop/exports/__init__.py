"""One module for each kind of export. Each writes its file, loads it again and compares it with the model."""
