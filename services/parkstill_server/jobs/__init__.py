"""Background work. The database says what is due; a queue only wakes the workers."""
