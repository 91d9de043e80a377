"""Keeping a published dataset true: re-verification, freshness and alerts."""
