"""Turning listings into structured rows with a trained model."""
