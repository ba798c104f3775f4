"""The paper's cross-data-set protocol, run on its system and on ours side by side."""
