"""nbval compares each output's text. HTML repeats it with pictures whose bytes differ between library versions."""


def pytest_collectstart(collector):
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", "image/svg+xml")
