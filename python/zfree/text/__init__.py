"""From documents to an encoded corpus."""
