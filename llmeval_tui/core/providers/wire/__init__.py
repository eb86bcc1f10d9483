"""The four wire formats: a request to a body, and a reply or a stream to a completion."""
