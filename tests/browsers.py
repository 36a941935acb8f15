"""Headless Chromium, which reaches nothing but the test's own server."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = "background-networking component-update sync quic gpu"


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        assert not os.environ.get("SPARRING_NEEDS_BROWSER")
        pytest.skip("Chromium is not installed.")
    flags = [*(f"--disable-{each}" for each in OFFLINE.split()), "--no-first-run", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)
