"""Drawn vessels, discs and eyes, whose anatomy is known exactly."""

import cv2
import numpy as np

from retina_monai.core.field import FieldOfView
from tests.phantoms import disc, save


def line(*points, width=5, shape=(300, 300)):
    return cv2.polylines(np.zeros(shape, np.uint8), [np.array(points, np.int32)], False, 1, width).view(bool)


def round_field(shape, radius):
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    rim = np.divide(shape[::-1], 2) + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return FieldOfView(rim.clip(0, shape[::-1]), 2 * radius, True)


def ellipse(shape, centre, axes, angle=0.0):
    rows, columns = np.mgrid[: shape[0], : shape[1]] + 0.5
    turned = (columns - centre[0] + 1j * (rows - centre[1])) * np.exp(-1j * angle)
    return np.hypot(turned.real / axes[0], turned.imag / axes[1]) <= 1


def eye(seed=0, shape=(400, 480)):
    """A left eye's photograph, with its arteries, veins and disc, and its fovea's (x, y)."""
    random = np.random.default_rng(seed)
    middle = np.divide(shape[::-1], 2)
    head, fovea = middle + np.array([(-115, -10), (20, 5)]) + random.uniform(-8, 8, (2, 2))
    trees = np.zeros((2, *shape), bool)
    for index, heading in enumerate(np.radians([-170, -135, -95, -70, 70, 95, 135, 170])):
        bend = -np.sign(heading) * np.linspace(0, 1.9 if abs(heading) < 2 else 0, 40)
        steps = 7 * np.exp(1j * (heading + bend + np.cumsum(random.normal(0, 0.04, 40))))
        course = head + np.cumsum(np.column_stack([steps.real, steps.imag]), axis=0)
        trees[index % 2] |= line(head, *course, width=2 + index % 2, shape=shape)
    fov, nerve = disc(shape, middle[::-1], 190), ellipse(shape, head, (26, 28))
    pit = cv2.GaussianBlur(disc(shape, fovea[::-1], 16).astype(np.float32), None, 12)
    tints = [
        (trees[0], (-0.04, -0.2, -0.1)),
        (trees[1], (-0.2, -0.4, -0.2)),
        (nerve, (0.3, 0.9, 1)),
        (pit, (-0.4,) * 3),
    ]
    shade = np.prod(
        [1 + cv2.GaussianBlur(np.float32(part), None, 0.7)[..., None] * tint for part, tint in tints], axis=0
    )
    rgb = np.clip((180, 95, 45) * shade + random.normal(0, 1, (*shape, 3)), 0, 255) * fov[..., None]
    return rgb.astype(np.uint8), trees[0] & fov, trees[1] & fov, nerve, tuple(fovea.tolist())


def labelled_table(folder, kinds):
    """A table with one eye for each of `kinds`, which name its labels: av, disc or fovea."""
    rows = ["path,subject,artery_vein,disc,fovea_x,fovea_y"]
    for seed, kind in enumerate(kinds):
        rgb, arteries, veins, nerve, fovea = eye(seed)
        save(folder / f"{seed}.png", rgb)
        colours = np.dstack([arteries & ~veins, arteries & veins, veins & ~arteries]).astype(np.uint8) * 255
        cells = [
            save(folder / f"{seed}_av.png", colours).name if "av" in kind else "",
            save(folder / f"{seed}_od.png", nerve).name if "disc" in kind else "",
            *(fovea if "fovea" in kind else ("", "")),
        ]
        rows.append(",".join(map(str, [f"{seed}.png", f"person{seed}", *cells])))
    (table := folder / "labels.csv").write_text("\n".join(rows))
    return table
