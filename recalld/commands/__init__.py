"""One function for each operation that a client can request."""
