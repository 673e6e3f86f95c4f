"""Look into what the stages wrote."""
