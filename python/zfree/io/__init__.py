"""Readers, writers and the model file."""
