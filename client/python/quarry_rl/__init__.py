"""Gymnasium environments and small, readable learners on a Quarry server."""
