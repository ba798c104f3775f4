"""Status reports, and the answers derived from them."""
