"""Chromium and Firefox behind one small interface, with nothing of theirs reaching for the network."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

FILES = "input[type=file][multiple]"
_CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
_FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "browser.download.folderList": 2,
    # A box that is still gliding after a key would be measured on its way.
    "general.smoothScroll": False,
}
# The first run compiles the kernels.
_PATIENCE_SECONDS = float(os.environ.get("TALLYGRAM_PATIENCE", "150"))


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]} on PATH")


def start(name, downloads):
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = os.path.realpath(_program("firefox-esr", "firefox"))
        options.add_argument("-headless")
        for setting in (_FIREFOX_SETTINGS | {"browser.download.dir": str(downloads)}).items():
            options.set_preference(*setting)
        return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser")
    for flag in _CHROMIUM_FLAGS + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


class Tab:
    """Whatever it is asked for, it waits for."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        self.run = driver.execute_script

    def until(self, condition):
        return WebDriverWait(self.driver, _PATIENCE_SECONDS, 0.02, [WebDriverException]).until(lambda _: condition())

    def open(self, app, path=""):
        address, _, secret = app.printed.partition("?")
        self.driver.get(f"{address}{path}{'&' if '?' in path else '?'}{secret}")

    def one(self, selector):
        return self.until(lambda: self.driver.find_element("css selector", selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.run(script, selector) or []

    def shows(self, selector, text):
        self.until(lambda: any(text in found for found in self.texts(selector)))

    def follow(self, text):
        before = self.one("html")
        self.until(lambda: self.driver.find_element("link text", text)).click()
        self.loaded(before)

    def loaded(self, before):
        self.until(lambda: self.one("html") != before and self.run("return document.readyState") == "complete")

    def choose(self, name, value):
        """As with a mouse, which sends the form."""
        before, field = self.one("html"), self.one(f"select[name={name}]")
        self.run("arguments[0].dispatchEvent(new Event('pointerdown', { bubbles: true }))", field)
        Select(field).select_by_value(value)
        self.loaded(before)

    def value(self, selector):
        return self.one(selector).get_property("value")

    def press(self, *keys, holding=None):
        actions = ActionChains(self.driver, duration=0)
        (actions.key_down(holding).send_keys(*keys).key_up(holding) if holding else actions.send_keys(*keys)).perform()


class Box:
    """The typing box."""

    def __init__(self, tab, app):
        tab.open(app, "typing")
        self.tab, self.press = tab, tab.press
        self.settled()

    def settled(self):
        self.tab.until(lambda: self.tab.texts("#suggestions[aria-busy=false]"))
        return self.tab.value("#typing")

    def after(self, *keys, holding=None):
        self.press(*keys, holding=holding)
        return self.settled()
