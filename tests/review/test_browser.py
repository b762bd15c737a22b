"""The command itself, in Chromium."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from retina_monai.measure import EYE_COLUMNS
from retina_monai.workflows.measure import measure_masks
from tests.commands import COMMAND
from tests.measure import eyes
from tests.phantoms import read_rows
from tests.review import clinic

MARKUP = '<img src=x onerror="document.title=1">'


@contextmanager
def served(out, port=0):
    with subprocess.Popen([*COMMAND, "review", out, "--port", str(port)], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://127.0.0.1:(\d+)/", server.stdout.readline())
        finally:
            server.kill()


def on_screen(page, point):
    box = page.locator("#photograph img").bounding_box()
    return box["x"] + point.real * box["width"] / eyes.SIZE, box["y"] + point.imag * box["height"] / eyes.SIZE


def drag(page, start, end):
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=2)
    page.mouse.up()


@pytest.mark.parametrize("width", [1280, 640])
def test_reject_turn_move_and_restart(browser, out, segmented, tmp_path, width):
    page, faults, before = browser.new_page(viewport={"width": width, "height": 800}), [], clinic.rows(out)
    page.on("pageerror", lambda error: faults.append(error))

    def sees(selector, text):
        page.locator(selector, has_text=text).wait_for()

    with served(out) as (_, address):
        page.on("request", lambda request: request.url.startswith(address[0]) or faults.append(request.url))
        page.goto(address[0])
        page.select_option("select[name=status]", "ok")
        page.select_option("select[name=decision]", "undecided")
        sees("#shown", "2 of 3")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.click("#begin")
        sees("#title", "a.png")
        page.keyboard.press("a")
        sees("#title", "b.png")
        page.keyboard.press("u")
        sees("#title", "a.png")
        page.keyboard.press("Shift+R")
        page.keyboard.insert_text(MARKUP)
        page.keyboard.press("Enter")
        sees("#title", "b.png")

        page.mouse.click(*on_screen(page, clinic.ARTERIES[0][0].mean()))
        sees("#toast", "Turned an artery into a vein")
        sees("#figures .moved:has-text('crae_dd')", "was")
        drag(page, eyes.CENTRE + 30j, eyes.CENTRE + 20 + 30j)
        sees("#toast", "Moved the disc")
        drag(page, complex(*clinic.FOVEA), 200 + 500j)
        sees("#toast", "Moved the fovea")

    with served(out, address[1]) as (server, _):  # the first was killed
        page.reload()
        sees("#badges", "corrected")
        assert page.inner_text("#position") == "1 of 1"
        page.keyboard.press("u")
        sees("#toast", "Undone: moved the fovea")
        page.locator("#entered path").nth(11).wait_for(state="attached")
        page.keyboard.press("1")
        page.keyboard.press("z")
        assert not page.is_visible("#arteries") and page.is_visible("#veins")
        assert page.locator("#photograph img").bounding_box()["width"] == eyes.SIZE
        page.keyboard.press("Escape")
        sees("#progress", "0 accepted, 1 rejected, 2 undecided")
        server.terminate()
        assert server.wait(60) == 0
    page.close()

    after = clinic.rows(out)
    assert (after["a.png"]["decision"], after["a.png"]["decision_reason"], faults) == ("rejected", MARKUP, [])
    assert (after["b.png"]["edited"], after["b.png"]["fovea_x_px"]) == ("arteries veins disc", "180")
    assert float(after["b.png"]["disc_x_px"]) == pytest.approx(eyes.CENTRE.real + 20, abs=2)
    assert float(after["b.png"]["avr"]) < 0.9 * float(before["b.png"]["avr"])

    (masks := tmp_path / "masks").mkdir()
    for mask in out.glob("b_*.png"):
        shutil.copy(mask, masks)
    (alone,) = read_rows(measure_masks([masks], tmp_path / "m", images=segmented / "in", um_per_px=None).table)
    names = [name for name in EYE_COLUMNS if "arcade" not in name]  # masks alone have no fovea
    assert alone["avr"] and [after["b.png"][name] for name in names] == [alone[name] for name in names]
