"""The dashboard: an aiohttp server with a JSON API, and the static files of the web page."""
