"""Cleaning, tokenising and span matching, shared by training and extraction."""
