"""The daemon's side of each command: its request and the code that answers it, in a module named for the command."""
