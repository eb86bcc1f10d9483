"""Recorded agent runs, in and out: OpenTelemetry spans and chat transcripts."""
