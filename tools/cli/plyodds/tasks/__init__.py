"""Work that ends with an answer, for the command line and the Python API alike."""
