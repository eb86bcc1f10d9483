"""The one door to the engine and the store, for the commands, the app and Python programs."""
