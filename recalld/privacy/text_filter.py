"""The privacy filter through which all text passes before it is stored or given to a model."""

import re

from recalld.privacy import forgotten, private, secret_values

MARKS = re.compile("|".join(re.escape(module.MARK) for module in (forgotten, private, secret_values)))
