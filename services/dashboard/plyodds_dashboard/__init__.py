"""The journal of every message, and the API and pages that are served from it."""
