"""Tools for any text: summarise, shorten, group and annotate."""
