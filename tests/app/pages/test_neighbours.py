"""What a browser that is signed in tells another server on the same host."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit


def test_another_server_on_the_host_gets_no_cookie_and_no_path(browser, server):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour, browser.new_context() as context:
        Thread(target=neighbour.serve_forever, daemon=True).start()
        page = context.new_page()
        assert page.goto(server.link).ok
        root, address = urlsplit(page.url).path, f"http://127.0.0.1:{neighbour.server_port}/"
        page.evaluate("(address) => { location = address }", address)
        page.wait_for_url(address)
        neighbour.shutdown()
    assert heard
    assert not any("cookie" in headers.lower() or root in headers for headers in heard)
