import os
import shutil

import pytest

from tests.site.sites import BASE_URL, built, save_hostile

# Without these, Chromium looks for Google's hosts at every start.
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def site(offline, tmp_path_factory):
    return built(offline.path, tmp_path_factory.mktemp("served") / "sub" / "path", "--base-url", BASE_URL)


@pytest.fixture(scope="session")
def hostile_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    return built(save_hostile(folder / "data"), folder / "site")


@pytest.fixture(scope="session")
def reference_site(shared, tmp_path_factory):
    return built(shared / "reference" / "pairings.json", tmp_path_factory.mktemp("reference"))


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, which must end before another module runs a flow."""
    chromium = shutil.which("chromium")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("WHICHTORCH_REQUIRE_CHROMIUM") else pytest.skip
        give_up("needs `chromium` on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser):
    """Opens a page that must log no error, and ask for nothing outside the folder of its site."""
    faults, contexts = [], []

    def opened(root, path="index.html", **options):
        root = root if isinstance(root, str) else root.as_uri()
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "request", lambda request: None if request.url.startswith(root) else faults.append(request.url)
        )
        page.goto(f"{root}/{path}")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
