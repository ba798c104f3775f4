"""The dashboard: static files for the browser, which reads the same API as anyone else."""
