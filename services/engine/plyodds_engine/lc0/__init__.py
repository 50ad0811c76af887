"""Lc0: its networks in ONNX Runtime, or the program itself."""
