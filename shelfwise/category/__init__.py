"""The category classifier."""
