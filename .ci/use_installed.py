"""What a user of the installed package does first. Runs in an empty folder."""

import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import acoviz

package = Path(acoviz.__file__).parent
assert "site-packages" in package.parts, package
assert (package / "py.typed").exists()

trace = acoviz.run(acoviz.example("reduce"))
assert "<img" in trace.cfg()._repr_html_()
assert "<img" in trace.timeline()._repr_html_()
assert not [finding for finding in acoviz.check(trace.result).findings if finding.severity == "error"]
assert acoviz.stalls(trace.result)[0].cycles > 0
acoviz.explore(trace).save("page.html")
assert Path("page.html").stat().st_size > 10_000

with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]
server = subprocess.Popen(["acoviz", "lab", "--no-browser", f"--port={port}"], stderr=subprocess.DEVNULL)
try:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    status = None
    for _ in range(120):
        try:
            status = direct.open(f"http://127.0.0.1:{port}/api/contents", timeout=10).status
        except urllib.error.HTTPError as refusal:
            status = refusal.code
        except OSError:
            time.sleep(0.5)
        if status:
            break
    assert status == 403, f"JupyterLab must be up and ask for its token, but gave {status}"
finally:
    server.terminate()
    server.wait(30)
subprocess.run(["jupyter", "execute", "acoviz-notebooks/notebooks/01-first-look.ipynb"], check=True)
print("The installed package works outside the checkout.")
