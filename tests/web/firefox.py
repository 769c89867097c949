"""Drives Firefox through its own WebDriver BiDi port, so no driver is needed. It is offline, and opens only files."""

import base64
import contextlib
import itertools
import json
import os
import re
import subprocess
import time

from websockets.sync.client import connect

from tests.support import program

PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "browser.download.folderList": 2,
}


@contextlib.contextmanager
def firefox(folder):
    """With its profile and its `downloads` in `folder`. A second start in the same folder finds what the first left."""
    (profile := folder / "profile").mkdir(exist_ok=True)
    preferences = PREFERENCES | {"browser.download.dir": str(folder / "downloads")}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [
        program("firefox-esr"),
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port",
        "0",
    ]
    environment = os.environ | {"HOME": str(folder), "MOZ_CRASHREPORTER_DISABLE": "1"}
    environment["MOZ_DISABLE_NONLOCAL_CONNECTIONS"] = "1"
    log = folder / "firefox.log"
    with log.open("w") as said, subprocess.Popen(command, env=environment, stdout=said, stderr=said) as process:
        try:
            address = until(lambda: re.search(r"BiDi listening on (ws://\S+)\n", log.read_text()))[1]
            with connect(f"{address}/session", proxy=None, max_size=None, open_timeout=60) as socket:
                browser = Firefox(socket)
                yield browser
                browser.send("browser.close")
            process.wait(60)
        finally:
            process.kill()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not come true in time"
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self.send("session.new", capabilities={})

    def send(self, method, **parameters):
        self._socket.send(json.dumps({"id": (number := next(self._numbers)), "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(120))).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, path):
        tab = Tab(self, self.send("browsingContext.create", type="tab")["context"])
        tab.goto(path)
        return tab


class Tab:
    """Its methods are as in Playwright, so that one test can drive both browsers."""

    def __init__(self, browser, context):
        self._browser, self._context = browser, context

    def goto(self, path):
        self._browser.send("browsingContext.navigate", context=self._context, url=path.as_uri(), wait="complete")

    def evaluate(self, function):
        expression = f"Promise.resolve(({function})()).then((value) => JSON.stringify(value ?? null))"
        target = {"context": self._context}
        answer = self._browser.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def screenshot(self, clip):
        taken = self._browser.send(
            "browsingContext.captureScreenshot", context=self._context, clip=clip | {"type": "box"}
        )
        return base64.b64decode(taken["data"])

    def click(self, selector):
        self._browser.send("browsingContext.activate", context=self._context)
        find = f"document.querySelector({json.dumps(selector)})"
        until(lambda: self.evaluate(f"() => Boolean({find}?.offsetParent)"))
        box = self.evaluate(f"() => ({find}.scrollIntoView({{block: 'nearest'}}), {find}.getBoundingClientRect())")
        move = {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] / 2),
            "y": round(box["y"] + box["height"] / 2),
        }
        steps = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self._browser.send("input.performActions", context=self._context, actions=[mouse])
        self._browser.send("input.releaseActions", context=self._context)
