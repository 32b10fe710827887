"""A check on the screen, both in JupyterLab and on the saved page."""

from playwright.sync_api import expect

MIXED = "e = acoviz.explore(MIXED, target='gfx900')"


def test_a_faults_producer_leads_to_it_and_is_not_called_covered(show):
    screen = show(
        "e = acoviz.explore(RACE.replace('s_endpgm', 's_waitcnt vmcnt(0)\\ns_endpgm'), target='gfx900', line=2)"
    )
    expect(screen.explanation).to_contain_text("This leads to the error at line 5")
    expect(screen.explanation).not_to_contain_text("nothing wrong")
    expect(screen.explanation).not_to_contain_text("until the wait")
    screen.press("u")
    screen.expect_line(5)


def test_a_needless_wait_shows_its_edits(show):
    screen = show("e = acoviz.explore(MIXED, target='gfx900', line=2)")
    expect(screen.explanation).to_contain_text("Advice: remove line 2")


def test_a_note_neither_hides_an_error_nor_has_its_colour(show):
    screen = show("e = acoviz.explore(MIXED.replace('s_endpgm', 's_branch end\\nend: s_endpgm'), target='gfx900')")
    expect(screen.find(".av-node .av-marks")).to_have_class("av-marks av-error")
    colour = "tick => tick.getAttribute('d') && getComputedStyle(tick).stroke"
    error, note = (screen.find(f".av-ticks .av-{severity}").evaluate(colour) for severity in ("error", "note"))
    assert error and note and error != note


def test_the_tabs_and_an_idle_state_are_in_plain_words(show):
    screen = show("e = acoviz.explore(MIXED, target='gfx900', line=9)")
    expect(screen.root.get_by_role("tab").first).to_have_text("Waits")
    expect(screen.root).not_to_contain_text("check_")
    expect(screen.state).to_contain_text("Nothing is in flight here")


def test_findings_are_grouped_and_filtered(show):
    screen = show(MIXED)
    groups = screen.find(".av-finding")
    expect(groups).to_have_count(3)
    groups.filter(has=screen.page.locator(".av-badge")).click()
    screen.find(".av-members").get_by_text("6").click()
    screen.expect_line(6)
    screen.root.get_by_label("Filter by severity").select_option("note")
    expect(groups).to_have_count(1)
    screen.press("Shift+F")
    screen.expect_line(2)
    screen.root.get_by_label("Filter by rule").select_option("read-after-load")
    expect(screen.find(".av-findings")).to_contain_text("No finding passes the filter")


def test_every_member_of_a_large_group_can_be_reached(show):
    screen = show(
        "e = acoviz.explore('s_waitcnt vmcnt(0)\\n' + 'ds_read_b32 v1, v0\\nv_mov_b32 v2, v1\\n' * 50, target='gfx900')"
    )
    screen.find(".av-members").get_by_text("20 more").click()
    screen.expect_line(63)
    screen.find(".av-members").locator("button:last-child", has_text="5 more").click()
    screen.find(".av-members").get_by_text("101", exact=True).click()
    screen.expect_line(101)
