"""One module for each part of the hand-off. Each has a `write(work, page)`, which `compose` calls in turn."""
