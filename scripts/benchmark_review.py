"""How long the review page keeps a person waiting, in Chromium, in a large folder.

    benchmark_review.py PHOTOGRAPHS [--rows 100000]

It segments the first photographs of a folder with anatomy, measurements and overlays, and fills the result folder up
with copies of the last one's record. A wait runs from the key or the click to the frame that shows the answer.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from retina_monai.io.files import find_images
from retina_monai.store import Store

COMMAND = [sys.executable, "-m", "retina_monai"]
ROUNDS = 5
LOOK_SECONDS = 1.5
# Notes the time from the next key or click to the frame after the page has its answer.
STOPWATCH = """() => {
  const before = shown;
  let start = 0;
  const begin = (event) => (start ||= event.timeStamp);
  for (const type of ["keydown", "pointerup"]) addEventListener(type, begin, { capture: true, once: true });
  window.waited = new Promise((done) => new MutationObserver((_, observer) => {
    if (isBusy || !shown || shown === before) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)));
  }).observe(byId("row"), { attributes: true }));
}"""
LONGEST_VESSEL = """async () => {
  await shown.tracing;
  const { points } = shown.segments.reduce((a, b) => (a.points.length > b.points.length ? a : b));
  const corner = stage.frame.getBoundingClientRect();
  return points[points.length >> 1].map((at, axis) => at * stage.scale + stage.shift[axis] + corner["xy"[axis]]);
}"""


def build(photographs: list[Path], out: Path, rows: int) -> None:
    subprocess.run([*COMMAND, "segment", *photographs, "--out", out, "--anatomy", "--measure", "--overlay"], check=True)
    with Store.open(out) as store:
        last = store.listed()[-1]
        assert last.result
        copies = [
            replace(last, id=number, input=f"{number}.jpg", result=replace(last.result, pixel_hash=f"{number:032x}"))
            for number in range(store.next_id, rows + 1)
        ]
        store.save(copies, order=store.order + [record.id for record in copies], next_id=rows + 1)


class Stopwatch:
    def __init__(self, page: Page, server: int) -> None:
        self.page, self.server = page, psutil.Process(server)
        self.times = defaultdict[str, list[tuple[float, ...]]](list)

    def cpu(self) -> tuple[float, float, float]:
        """Of the server, of the browser with its driver, and of other programs on the same cores."""
        server, own = sum(self.server.cpu_times()[:2]), psutil.Process()
        ours = 0.0
        for process in [own, *own.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                ours += sum(process.cpu_times()[:2])
        cores = [psutil.cpu_times(percpu=True)[core] for core in own.cpu_affinity()]
        return server, ours - server, sum(sum(core) - core.idle - core.iowait for core in cores) - ours

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        self.page.evaluate(STOPWATCH)
        before = self.cpu()
        yield
        wall = self.page.evaluate("waited")
        self.times[name].append((wall, *(now - then for now, then in zip(self.cpu(), before, strict=True))))
        assert not self.page.locator("#toast.error").count(), self.page.inner_text("#toast")

    def __str__(self) -> str:
        """Medians, and the longest wait: as it was, and less what other programs took of it."""
        titles = ("wall", "server CPU", "browser CPU", "others' CPU", "worst", "less others")
        lines = [f"{'seconds':25}" + "".join(f"{title:>13}" for title in titles)]
        for name, times in self.times.items():
            worst = max(times)[0], max(wall - others for wall, *_, others in times)
            figures = (*map(statistics.median, zip(*times, strict=True)), *worst)
            lines.append(f"{name:25}" + "".join(f"{figure:13.2f}" for figure in figures))
        return "\n".join(lines)


def one_round(page: Page, watch: Stopwatch) -> None:
    for key, name in (("t", "turn a vessel"), ("x", "remove a vessel"), ("d", "move the disc")):
        page.keyboard.press(key)
        x, y = page.evaluate(LONGEST_VESSEL)
        if key == "d" and (handle := page.locator("#disc-handle").bounding_box()):
            x, y = handle["x"], handle["y"]
        page.mouse.move(x, y)
        time.sleep(LOOK_SECONDS)
        with watch.timing(name):
            page.mouse.click(x, y)
    time.sleep(LOOK_SECONDS)
    with watch.timing("next image, after a look"):
        page.keyboard.press("ArrowRight")
    with watch.timing("next image, at once"):
        page.keyboard.press("ArrowRight")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photographs", type=Path)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        build(find_images(options.photographs)[: 2 * ROUNDS + 2], out := Path(folder, "results"), options.rows)
        with subprocess.Popen([*COMMAND, "review", out, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                (address,) = re.findall(r"http\S+", server.stdout.readline())
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                watch = Stopwatch(page := browser.new_page(), server.pid)
                print(f"The server started in {watch.cpu()[0]:.1f} s of CPU.")
                start = time.perf_counter()
                page.goto(f"{address}?status=ok")
                page.wait_for_selector(".card")
                print(f"The page opened in {time.perf_counter() - start:.1f} s.")
                page.click("#begin")
                page.wait_for_selector("#photograph img")
                for _ in range(ROUNDS):
                    one_round(page, watch)
                print(watch, f"The server holds {watch.server.memory_info().rss / 1e9:.1f} GB.", sep="\n")
            finally:
                server.terminate()
                server.communicate()


if __name__ == "__main__":
    main()
