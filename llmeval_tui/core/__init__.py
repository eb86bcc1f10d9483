"""The engine. It never imports the command line or the app."""
