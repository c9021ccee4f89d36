"""`python -m recall_client` is the `recall` command."""

import sys

from recall_client.cli import main

sys.exit(main())
