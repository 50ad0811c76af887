"""Serving the pages, the JSON API and the websocket."""
