"""Assembling services, embedded or deployed."""
