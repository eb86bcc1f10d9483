"""The flywheel: making regression cases of recorded agent runs."""
