"""A project's working tree. It is defined in the shim, which must find the same project when no daemon runs."""

from recall_shim.checkouts import Checkout

__all__ = ["Checkout"]
