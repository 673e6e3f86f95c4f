"""The extractor over HTTP."""
