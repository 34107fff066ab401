"""Headless Chromium, through its WebDriver server. It can look up no host, so nothing leaves the machine."""

import http.client
import json
import re
import subprocess

from harness import HANG_SECONDS

OPTIONS = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]
HOME_KEY, RIGHT_KEY, END_KEY = "\ue011", "\ue014", "\ue010"


class Browser:
    def __init__(self):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, encoding="utf-8")
        started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, started))[1])
        self.session = "/session"
        wanted = {
            "goog:chromeOptions": {"args": [*OPTIONS, "--window-size=1200,1400"]},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }
        try:
            self.session += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        except AssertionError:
            self.stop_driver()
            raise

    def call(self, path, body=None, method="POST"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=HANG_SECONDS)
        connection.request(method, self.session + path, None if body is None else json.dumps(body))
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value
        return value

    def stop_driver(self):
        self.driver.terminate()
        self.driver.communicate()

    def close(self):
        self.call("", method="DELETE")
        self.stop_driver()

    def open(self, path):
        self.requests()
        self.call("/url", {"url": path.as_uri()})

    def evaluate(self, expression):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": []})

    def press(self, selector, keys):
        (element,) = self.call("/element", {"using": "css selector", "value": selector}).values()
        self.call(f"/element/{element}/value", {"text": keys})

    def console(self):
        """What was logged since the last call."""
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})]

    def requests(self):
        """The addresses that were asked for since the last call."""
        events = (
            json.loads(entry["message"])["message"] for entry in self.call("/se/log", {"type": "performance"})
        )
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
