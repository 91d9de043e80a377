"""From what the documents say to one value per field."""
