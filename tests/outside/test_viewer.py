"""The viewer, in headless Chromium."""

import json
import re
from xml.sax.saxutils import quoteattr

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def node(page, number):
    return page.locator(f'[data-node="{number - 1}"]')


def shows(page, *labels):
    for number, label in enumerate(labels, 1):
        expect(node(page, number)).to_have_attribute("aria-label", label)


def open_page(page, url):
    page.goto(url)
    expect(node(page, 1)).to_be_visible()


def step(page, tick):
    page.keyboard.press("ArrowRight")
    expect(page.locator("#moment")).to_contain_text(f"Tick {tick} ")


def test_stepping_the_detour_shows_what_memory_passes_over(tickwood, page):
    open_page(page, tickwood.view("examples/detour.xml", "--scenario", "examples/detour.toml"))
    step(page, 1)
    shows(page, "Fallback, running", "IsPrimaryPathClear, failure", "UseDetourPath, running")
    expect(node(page, 1).locator(".tag.memory")).to_have_text("index 1")
    step(page, 2)
    shows(page, "Fallback, running", "IsPrimaryPathClear, failure, passed over", "UseDetourPath, running")
    page.keyboard.press("Space")
    expect(page.locator("#answer")).to_have_text("SUCCESS")
    expect(page.locator("#moment")).to_have_text("Tick 5 at 40 ms")
    page.keyboard.press("Home")
    shows(page, "Fallback, idle", "IsPrimaryPathClear, idle", "UseDetourPath, idle")


def test_choices_halts_and_entries_are_saved_as_a_scenario_that_runs_alike(tickwood, page):
    open_page(page, tickwood.view("examples/detour_reactive.xml", "--leaf", "UseDetourPath=R", "--set", "tries=1"))
    node(page, 2).click()
    page.locator(".chooser .FAILURE").click()
    step(page, 1)
    step(page, 2)
    shows(page, "ReactiveFallback, running", "IsPrimaryPathClear, failure, checked again", "UseDetourPath, running")
    page.keyboard.press("s")
    step(page, 3)
    shows(
        page, "ReactiveFallback, success", "IsPrimaryPathClear, success, checked again", "UseDetourPath, halted, halted"
    )

    # Going back and choosing otherwise drops the old future.
    page.keyboard.press("ArrowLeft")
    page.locator("#waiting button").click()
    page.locator("#halt").click()
    page.get_by_label("tries").fill("7")
    page.keyboard.press("Enter")
    expect(page.locator("#waiting")).to_contain_text("tries = 7")
    step(page, 3)
    expect(page.locator(".pair.changed")).to_contain_text("was 1")
    with page.expect_download() as download:
        page.locator("#save").click()
    download.value.save_as(tickwood.folder / "saved.toml")
    ran = tickwood.run("run", "examples/detour_reactive.xml", "--scenario", "saved.toml", "--format", "json")
    last = json.loads(ran.stdout.splitlines()[-1])
    assert (last["tick"], last["blackboard"]) == (3, {"tries": 7})
    assert [call["call"] for call in last["calls"]] == ["halt", "check", "start"]


def test_names_and_values_stay_text(tickwood, page):
    name = quoteattr(MARKUP)
    tree = f'<Sequence><Condition ID="Clear" name={name}/><Action ID="Go" to={name} by="{{way}}"/></Sequence>'
    (tickwood.folder / "tree.xml").write_text(tree)
    open_page(page, tickwood.view("tree.xml", "--set", f"way={MARKUP}", "--leaf", "Go=R"))
    expect(node(page, 2).locator(".title")).to_contain_text("<img src=x onerror=")
    node(page, 2).click()
    page.keyboard.press("s")
    for part in ["#inspector h3", "#inspector pre", "#findings", "#waiting"]:
        expect(page.locator(part)).to_contain_text("img src=x onerror=alert(1)")
    expect(page.get_by_label("way")).to_have_value(f'"{MARKUP}"')
    assert page.locator("img").count() == 1

    page.goto("about:blank")
    page.set_content(tickwood.run("show", "tree.xml", "--format", "svg").stdout)
    assert (page.locator("img").count(), page.locator("g > title").nth(1).text_content()) == (0, MARKUP)


def test_the_page_follows_its_file_and_marks_findings(tickwood, page):
    file = tickwood.folder / "tree.xml"
    file.write_text('<Sequence><Condition ID="Ok"/><Action ID="Go"/></Sequence>')
    open_page(page, tickwood.view("tree.xml", "--leaf", "Go=R"))
    expect(node(page, 2).locator(".tag.hint")).to_be_visible()
    step(page, 1)
    step(page, 2)
    file.write_text("<Sequence><Go></Sequence>")
    expect(page.locator("#notice")).to_contain_text("tree.xml:1")
    file.write_text('<ReactiveSequence><Condition ID="Ok"/><Action ID="Go"/></ReactiveSequence>')
    shows(page, "ReactiveSequence, running", "Ok, success, checked again", "Go, running")
    expect(page.locator("#notice")).to_be_hidden()
    expect(page.locator(".tag.hint")).to_have_count(0)


@pytest.mark.parametrize("file", ["run.mcap", "run.btlog"])
def test_a_recording_can_be_scrubbed(tickwood, page, file):
    tickwood.run("run", "examples/delivery.xml", "--scenario", "examples/delivery.toml", "--record", "run.mcap")
    tickwood.run("export", "run.mcap", "run.btlog")
    open_page(page, tickwood.view(file))
    for _ in range(4):
        before = page.locator("#moment").text_content()
        page.keyboard.press("Shift+ArrowRight")
        expect(page.locator("#moment")).not_to_have_text(before)
    expect(page.locator("#moment")).to_contain_text("20 s")
    expect(node(page, 5)).to_have_attribute("aria-label", "Steps, halted, halted")
    if file == "run.mcap":
        expect(node(page, 5).locator(".tag.memory")).to_have_text("index 2")
    page.locator("#strip").click(position={"x": 1370, "y": 5})
    expect(page.locator("#answer")).to_have_text("SUCCESS")


def test_the_live_view_finds_a_robot_again_when_it_restarts(tickwood, page):
    robot, port = tickwood.publish("examples/delivery.xml", "--leaf", "Drive=R", "--set", "delivered=3")
    open_page(page, tickwood.view("--connect", f"127.0.0.1:{port}"))
    expect(node(page, 6)).to_have_attribute("aria-label", "ToDepot, running")
    expect(page.locator("#entries")).to_contain_text(re.compile(r'delivered3.*ToDepot/place"depot"'))
    robot.kill()
    robot.wait()
    expect(page.locator("#notice")).to_contain_text("Waiting for")
    tickwood.publish("examples/detour.xml", "--scenario", "examples/detour.toml", port=port)
    shows(page, "Fallback, running", "IsPrimaryPathClear, failure, passed over", "UseDetourPath, running")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_large_tree_draws_only_what_is_in_view_and_can_be_searched_and_folded(tickwood, page):
    steps = "".join(f'<Sequence name="part {part}">{"<Go/>" * 49}</Sequence>' for part in range(100))
    (tickwood.folder / "tree.xml").write_text(f"<Sequence>{steps}</Sequence>")
    open_page(page, tickwood.view("tree.xml"))
    assert page.locator(".node").count() < 100
    page.keyboard.press("/")
    page.keyboard.type("part 99")
    page.keyboard.press("Enter")
    expect(page.locator(".node.selected")).to_be_in_viewport()
    page.locator(".node.selected").dblclick()
    expect(page.locator(".node.selected .tag.folded")).to_have_text("+49")
    page.keyboard.press("0")
    expect(page.locator(".node")).to_have_count(0)
    expect(page.locator("#overview .idle")).to_be_visible()
