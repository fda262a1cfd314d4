"""Build the web page that shows a result."""
