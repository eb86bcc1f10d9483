"""Files in and out: reports, traces and other tools' configurations."""
