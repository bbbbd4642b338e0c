"""Paragraph vectors and word vectors."""
