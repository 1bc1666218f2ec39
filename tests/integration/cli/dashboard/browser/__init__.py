"""Browser tests: the page in Chromium, served by `funicular dashboard`."""
