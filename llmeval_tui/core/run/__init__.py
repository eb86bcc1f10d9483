"""Planning, generating, grading and scheduling trials."""
