"""A folder that holds a pipeline, its data and its models."""
