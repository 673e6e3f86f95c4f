"""Measurements of the product beside its peers. They need the data and peers in ../shared."""
