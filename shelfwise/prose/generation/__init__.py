"""A pointer-generator network, which writes a short text from a long one."""
