"""The kinds of open thread, and what settles one."""
