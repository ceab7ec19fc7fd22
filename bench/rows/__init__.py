"""One module for each area, each with a list ROWS of harness.Row."""
