"""The published dataset, which ships in the wheel."""
