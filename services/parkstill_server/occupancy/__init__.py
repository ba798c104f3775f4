"""Status reports and the counts made of them, with closures and shared spaces."""
