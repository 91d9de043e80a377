"""Which documents to ask for, and what each one says."""
