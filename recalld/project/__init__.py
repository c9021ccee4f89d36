"""One project: where it is, its config, its files, its git state and the work done on them."""
