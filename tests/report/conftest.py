import pytest

from benchmarks import browsers
from tests.support.report_page import ZONE, Page


@pytest.fixture(scope="session", params=browsers.ENGINES)
def driver(request, tmp_path_factory):
    try:
        browsers.programs(request.param)
    except LookupError as missing:
        pytest.skip(str(missing))
    with browsers.browser(request.param, tmp_path_factory.mktemp("browser"), ZONE) as driver:
        driver.set_window_size(1400, 1100)
        yield driver


@pytest.fixture
def page(driver, tmp_path):
    """Fails the test if the page threw or loaded anything, or (as Chromium tells) broke its security policy."""
    page = Page(driver, tmp_path / "report.html")
    yield page
    assert (driver.get_log("browser") if driver.name == "chrome" else []) == []
    assert page.run("[window.errors, performance.getEntriesByType('resource').length]") == [[], 0]
