"""Prefect flows: order, retries, schedules and promotion."""
