"""The HTTP server. docs/server.md describes each route."""
