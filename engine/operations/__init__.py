"""What each command does, for any front to call. Nothing here prints or exits."""
