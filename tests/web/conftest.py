import pytest

from tests.support import program


# Not for the session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def open_page(browser):
    """Opens a file or an address. The test fails if a script does, or if the page's own policy blocks anything."""
    faults, contexts = [], []

    def open_(target, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options}))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(target if isinstance(target, str) else target.as_uri())
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
