"""One model call: a request in, a completion out."""
