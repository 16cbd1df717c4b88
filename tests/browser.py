import json
import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver

QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"


@contextmanager
def opened(path, width=1280, height=900):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*QUIET.split(), "--disable-component-update"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.get(path.as_uri())
        yield browser


def complaints(browser):
    """Console messages, and requests for anything but the page and what it holds."""
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    foreign = [url for url in urls if url != browser.current_url and not url.startswith(("data:", "blob:", "chrome"))]
    return [entry["message"] for entry in browser.get_log("browser")] + foreign
