"""Small programs for the views' tests."""

from html.parser import HTMLParser

import acoviz

TWO_LOADS = """\
global_load_dword v1, v[8:9], off
global_load_dword v2, v[8:9], off
v_mov_b32 v5, 0
v_add_f32 v3, v1, v1
v_add_f32 v4, v2, v2
s_endpgm
"""

LOOP = """\
v_mov_b32 v1, 0
loop:
v_add_f32 v2, v2, v1
global_load_dword v1, v[8:9], off
s_cbranch_scc1 loop
s_endpgm
"""

MASK_WRITE = """\
v_cndmask_b32 v0, v1, v2, s[0:1]
s_mov_b32 s1, 0
s_mov_b32 s4, s1
s_endpgm
"""


def traced(text, target="gfx900", *passes):
    return acoviz.run(acoviz.parse(text, target=target, wave_size=64), *passes)


def bars(chart):
    """By the label of their row."""
    found = {}
    for row in chart.rows:
        found.setdefault(row.label, []).extend(row.bars)
    return found


class Page(HTMLParser):
    """The tags, hover texts and words of some HTML."""

    def __init__(self, shown):
        super().__init__()
        self.tags, self.titles, self.text = set(), [], ""
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.titles += [value for name, value in attributes if name == "title"]

    def handle_data(self, data):
        self.text += data
