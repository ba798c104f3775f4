"""The commands, a module for each subject. They import heavy packages only when run."""
