"""Fixtures that drive the Chromium found on PATH."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need the playwright package")
expect = playwright.expect
expect.set_options(timeout=20_000)


# Playwright keeps an event loop running in this thread, so it must end before other modules' tests begin.
@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("browser tests need chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a breach of its own policy, or a request to another machine."""
    faults = []
    local = ("file:", "data:", "http://127.0.0.1:")
    page = browser.new_page(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def overflows(page):
    return page.evaluate("() => document.documentElement.scrollWidth > innerWidth")
