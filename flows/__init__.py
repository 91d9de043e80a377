"""Prefect flows and tasks. Wiring only: the logic lives in plain functions."""
