"""The script that starts a host in any interpreter, with nothing of ours installed there.

    python boot.py CONTROL [PATH ...]

Paths replace `sys.path`. Without them this package is all that is added to the interpreter's own,
for our other libraries must not stand in for the user's. Any Python can parse this file.
"""

import sys

if __name__ == "__main__":
    # Python puts a script's folder first, where our modules would hide the user's.
    if not getattr(sys.flags, "safe_path", False):
        del sys.path[0]
    sys.path[:] = sys.argv[2:] or sys.path
    if sys.version_info < (3, 10):  # noqa: UP036
        import json

        found = sys.executable + " is Python " + sys.version.split()[0]
        print(json.dumps({"unusable": found + ". Give `python` one of 3.10 or later."}))
        sys.stdout.flush()
        sys.exit(sys.stdin.read() and 1)

    import importlib.util
    from pathlib import Path

    package = Path(__file__).parents[3] / "__init__.py"
    spec = importlib.util.spec_from_file_location("llmeval_tui", package)
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])

    from llmeval_tui.core.targets.child.host import main

    main(int(sys.argv[1]))
