"""The shell round the stages: sources, shards, counts and rejects."""
