"""The fitted models and their files."""
