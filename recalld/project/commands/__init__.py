"""The work behind `recall import`, `forget`, `log` and `note`."""
