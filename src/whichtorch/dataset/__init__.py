"""Reading a published dataset. Nothing here imports a third-party package at start-up."""
