"""Opens reports in Chromium, wide and narrow. Usage: browser.py SCREENSHOTS REPORT...

Fails on a console message, a request that leaves the page, a script, a page that scrolls
sideways, a verdict below the first screen, a figure's label that is cut off, or a link to a file that is not there.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FIND_CLIPPED_LABELS = """
return [...document.querySelectorAll('figure text')].filter(text => {
    const label = text.getBoundingClientRect(), figure = text.ownerSVGElement.getBoundingClientRect();
    return label.left < figure.left - 1 || label.right > figure.right + 4;
}).map(text => text.textContent)
"""


def start() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync".split():
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def faults(browser: webdriver.Chrome, report: Path, width: int, screenshot: Path) -> list[str]:
    def resize(height: int) -> None:
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    resize(800)
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(report.as_uri())
    resize(min(browser.execute_script("return document.documentElement.scrollHeight"), 16000))
    browser.save_screenshot(str(screenshot))
    browser.execute_script("for (const d of document.querySelectorAll('details')) d.open = true")

    found = [f"console: {entry['message']}" for entry in browser.get_log("browser")]
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
    if report.as_uri() not in requests:
        found.append("the log of requests lacks the page itself")
    found += [f"request: {url}" for url in requests if url != report.as_uri() and not url.startswith("data:")]
    if browser.execute_script("return document.querySelectorAll('script, img, iframe').length"):
        found.append("the page has a script, an image or a frame")
    if browser.execute_script("return document.documentElement.scrollWidth") > width:
        found.append("the page scrolls sideways")
    if browser.execute_script("return document.querySelector('main > #Answer:first-child .verdict')?.offsetTop > 800"):
        found.append("the verdict is below the first screen")
    found += [f"label cut off: {text}" for text in browser.execute_script(FIND_CLIPPED_LABELS)]
    links = map(urlparse, browser.execute_script("return [...document.links].map(a => a.href)"))
    return found + [f"dead link: {link.path}" for link in links if link.scheme == "file" and not Path(url2pathname(link.path)).exists()]


def main(screenshots: Path, reports: list[Path]) -> int:
    screenshots.mkdir(parents=True, exist_ok=True)
    with start() as browser:
        found = [
            f"{report}, {width} px: {fault}"
            for report in reports
            for width in (1280, 390)
            for fault in faults(browser, report.resolve(), width, screenshots / f"{report.parent.name}-{width}.png")
        ]
    print("\n".join(found) or f"{len(reports)} reports open cleanly")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(report) for report in sys.argv[2:]]))
