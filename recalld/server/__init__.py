"""The socket, its requests, the spool, the watcher and the life of the process."""
