"""Build the self-contained web page that shows an edition. The review's screens share its styles and filters."""
