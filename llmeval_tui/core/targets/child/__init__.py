"""What runs in the engine's child processes. It imports only the standard library and `step`."""
