"""The brand and attribute tagger."""
