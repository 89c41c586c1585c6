import os
import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    if not shutil.which("chromedriver") and not os.environ.get("CI"):
        pytest.skip("Debian's chromium-driver is not installed")
    from support.browser import Browser  # only these tests need Selenium

    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    chromium.complaints()
    yield chromium
    chromium.get("about:blank")
    assert chromium.complaints() == []
