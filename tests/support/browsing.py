"""The system's Chromium, headless, asking nothing of the network on its own."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

_UNWANTED = ["quic", "gpu", "background-networking", "component-update", "sync"]


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "this needs chromium on PATH"
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in _UNWANTED]
        yield playwright.chromium.launch(executable_path=program, args=flags)
