"""A package, so that the browser can be shut when its tests end."""

import pytest

pytest.register_assert_rewrite("ui.driving")
