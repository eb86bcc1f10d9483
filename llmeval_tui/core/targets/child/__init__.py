"""What runs in the engine's child processes.

It runs in the user's interpreter, so it needs only Python 3.10, its standard library and `step`.
"""
