import re
import sys


def _print_request(event: str, arguments: tuple[object, ...]) -> None:
    """integration/packages reads these lines, and fails if a route is never called."""
    sent = arguments[1] if event == "http.client.send" else None
    if isinstance(sent, bytes) and (line := re.match(r"([A-Z]+) (/\S*) HTTP/", sent.decode("latin1"))):
        print(f"REQUEST: {line[2]} {line[1]}")


sys.addaudithook(_print_request)
