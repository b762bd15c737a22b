"""A model of the brightness across a vessel, fitted to all of a photograph's vessels at once.

A vessel is a dark cylinder with a bright reflex along its middle, seen through the photograph's blur. In one profile,
a thin vessel that is blurred looks like a wider one that is sharp. But a photograph's vessels share about the same
blur and the same shape, and the edges of the wide ones show what these are.
"""

from dataclasses import dataclass

import numpy as np

from retina_monai.core.lazy import scipy
from retina_monai.core.prediction import ARTERIES, VEINS, VESSELS

SAMPLES = 48
ACROSS = (np.arange(SAMPLES) + 0.5) * 2 / SAMPLES - 1  # where a profile is sampled, in units of its reach
ROUNDS, FREE_ROUNDS = 9, 5
LEAST_DEPTH = 1.5  # standard errors, for a vessel to count as seen
# The ground's texture is coarse, so a sample's error is much like its neighbour's. Fitting differences removes that.
CORRELATION = 0.85
NOISE_FACTOR = 3  # what is left of that likeness makes a profile worth fewer samples than it has

# A profile's parameters. WIDTH is the logarithm of its share of the mask's width, and BLUR that of the Gaussian's
# standard deviation. REFLEX is a share of the vessel's area, and REFLEX_WIDTH of its radius. FLATNESS is 0 for a
# clear cylinder, and 1 for an opaque one. DEPTH is the vessel's darkness, and LEVEL and SLOPE are the ground.
CENTRE, WIDTH, BLUR, REFLEX, FLATNESS, REFLEX_WIDTH, DEPTH, LEVEL, SLOPE = range(9)
SPREAD = np.array([0.3, 0.17, 0.06, 0.025, 0.02, 0.02, 1e3, 1e3, 1e3])  # between the profiles of one photograph
LONGEST_STEP = np.array([0.1, 0.2, 0.3, 0.1, 0.4, 0.1, np.inf, np.inf, np.inf])

# The means that a photograph's profiles share. The reflex has one for each kind of vessel: arteries shine more.
KINDS = (ARTERIES, VEINS, VESSELS)
SHARED = (WIDTH, BLUR, FLATNESS, REFLEX_WIDTH, REFLEX, REFLEX, REFLEX)
USUAL = np.array([0, 0, 0.2, 0.18, 0.37, 0.12, 0.2])
SHARED_SPREAD = np.array([0.3, 1, 0.45, 0.15, 0.2, 0.2, 0.2])  # between photographs
# Noise averages out over many profiles, but what the model fails to describe does not. The more of the residual
# that is after the free rounds, the more each profile holds the shared means to the usual, with this spread.
MISFIT_SPREAD = np.array([0.5, 10, 0.04, 0.015, 0.01, 0.01, 0.01])
USUAL_MISFIT = 0.15  # nearly every photograph of an eye has more
# In a file with pixels this large, and so few across its wide vessels, their shape can't be seen, and is held.
COARSE, RESOLVED_PX = 1.5, 7
REFLEX_GROWTH = 0.33  # in arteries, with the logarithm of their width
NEGLIGIBLE = 0.0015  # a residual of this share of the vessel's depth
CHANCE = 1.2  # the misfit that one profile shows by chance


@dataclass(frozen=True)
class Profiles:
    """Each is the mean of a few cross-sections in a row."""

    brightness: np.ndarray  # (profiles, SAMPLES)
    grain: np.ndarray  # its noise alone: the same mean, with every other run of cross-sections negated
    weight: np.ndarray  # 0 where a sample is near another vessel, or off the retina
    reach: np.ndarray  # from the centreline to either end
    mask_width: np.ndarray


def fit_widths(profiles: Profiles, kind: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The width in each profile, and its relative error, which is infinite where no dark vessel was found.

    `kind` has one of `KINDS` for each profile, and `scale` is the size of the file's pixels.
    The most probable parameters of all profiles, and their shared means, are found together by Gauss-Newton steps.
    """
    weight = np.sqrt(np.minimum(profiles.weight[:, 1:], profiles.weight[:, :-1]))
    seen, grain = _differences(profiles.brightness) * weight, ((_differences(profiles.grain) * weight) ** 2).sum(1)
    usual = USUAL.copy()
    usual[SHARED.index(BLUR)] = np.log(np.median(profiles.mask_width) / 6)
    takes = np.zeros((len(seen), len(SPREAD), len(SHARED)))  # which mean each parameter of each profile scatters around
    takes[:, SHARED, range(len(SHARED))] = 1
    takes[:, REFLEX, -len(KINDS) :] = kind[:, None] == KINDS
    shared, found = usual, takes @ usual
    own = np.zeros_like(found)  # what is expected of each profile beyond the means
    linear = _slopes(found, profiles)[:, DEPTH:] * weight[:, None]
    found[:, DEPTH:] = np.linalg.solve(linear @ linear.swapaxes(1, 2), linear @ seen[..., None])[..., 0]

    precision, samples = SPREAD**-2.0, (weight**2).sum(axis=1)
    ties = precision[:, None] * takes
    hold = SHARED_SPREAD**-2.0
    for done in range(ROUNDS):
        slopes = _slopes(found, profiles) * weight[:, None]
        residual = seen - (found[:, None, DEPTH:] @ slopes[:, DEPTH:])[:, 0]
        squares = (residual**2).sum(axis=1) + 1e-3
        negligible = samples * (NEGLIGIBLE * found[:, DEPTH]) ** 2
        noise = (squares + negligible) / samples
        noise = NOISE_FACTOR * (noise + np.median(noise))
        covariance = np.linalg.inv(slopes @ slopes.swapaxes(1, 2) / noise[:, None, None] + np.diag(precision))
        gradient = (slopes @ residual[..., None])[..., 0] / noise[:, None] - precision * (found - takes @ shared - own)
        step = (covariance @ gradient[..., None])[..., 0]

        if done == FREE_ROUNDS:
            misfit = max(0, 1 - np.median((grain + negligible) / squares) - CHANCE / np.sqrt(len(seen)))
            if scale > COARSE and np.percentile(profiles.mask_width, 90) < RESOLVED_PX * scale:
                misfit = max(misfit, 2 * USUAL_MISFIT)
            own[:, REFLEX] = min(1, misfit / USUAL_MISFIT) ** 2 * _reflex_by_width(profiles.mask_width, kind)
            hold += takes.sum(axis=(0, 1)) * (misfit / MISFIT_SPREAD) ** 2

        # The shared means' step, given how each profile will follow it: a Schur complement.
        follows = covariance @ ties
        stiffness = np.tensordot(ties, takes - follows, ((0, 1), (0, 1))) + np.diag(hold)
        pull = np.tensordot(found + step - takes @ shared - own, ties) - hold * (shared - usual)
        shared_step = _shortened(np.linalg.solve(stiffness, pull), LONGEST_STEP[list(SHARED)])
        found += _shortened(step + follows @ shared_step, LONGEST_STEP)
        shared = shared + shared_step

    is_dark = found[:, DEPTH] > LEAST_DEPTH * np.sqrt(covariance[:, DEPTH, DEPTH])
    error = np.where(is_dark, np.sqrt(covariance[:, WIDTH, WIDTH]), np.inf)
    return profiles.mask_width * np.exp(found[:, WIDTH]), error


def _reflex_by_width(width: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """Wide arteries shine more than thin ones. Once blur has hidden that, it would pass for width."""
    return REFLEX_GROWTH * np.log(width / np.percentile(width, 90)).clip(-1, 0.3) * (kind == ARTERIES)


def _differences(samples: np.ndarray) -> np.ndarray:
    return samples[..., 1:] - CORRELATION * samples[..., :-1]


def _shortened(step: np.ndarray, longest: np.ndarray) -> np.ndarray:
    return step / np.maximum(1, abs(step / longest).max(axis=-1, keepdims=True))


def _slopes(parameters: np.ndarray, profiles: Profiles) -> np.ndarray:
    """(profiles, parameters, samples): how the model's `_differences` change with each parameter.

    The model is written as its Fourier series, in which blurring is a product.
    """
    centre, width, blur, reflex, flatness, reflex_width, depth = parameters.T[:LEVEL, :, None].astype(np.float32)
    k = np.pi * np.arange(1, SAMPLES // 2 + 1, dtype=np.float32)
    radius = np.exp(width) * (profiles.mask_width / 2 / profiles.reach).astype(np.float32)[:, None]
    kr, blurring = k * radius, (k * np.exp(blur) / profiles.reach.astype(np.float32)[:, None]) ** 2
    clear, opaque, glint = 2 * scipy.special.j1(kr) / kr, np.sin(kr) / kr, np.exp(-((kr * reflex_width) ** 2) / 2)
    shape = clear + flatness * (opaque - clear) - reflex * glint
    by_width = (1 - flatness) * (2 * scipy.special.j0(kr) - clear) + flatness * np.cos(kr)
    by_width += reflex * glint * ((kr * reflex_width) ** 2 - 1)
    by_reflex_width = reflex * glint * kr**2 * reflex_width
    terms = np.stack([k * shape, by_width, -blurring * shape, -glint, opaque - clear, by_reflex_width, shape], axis=1)
    terms[:, :DEPTH] *= depth[:, None]

    envelope = -np.pi / 2 * radius * np.exp(-np.minimum(blurring, 40) / 2)
    cos, sin = envelope * np.cos(k * centre), envelope * np.sin(k * centre)
    series = np.concatenate([terms * cos[:, None], terms * sin[:, None]], axis=2)
    series[:, CENTRE] = np.concatenate([-terms[:, CENTRE] * sin, terms[:, CENTRE] * cos], axis=1)
    waves = _differences(np.concatenate([np.cos(np.outer(k, ACROSS)), np.sin(np.outer(k, ACROSS))]))
    slopes = np.empty((len(parameters), len(SPREAD), SAMPLES - 1))
    slopes[:, :LEVEL] = (series.reshape(-1, SAMPLES) @ waves.astype(np.float32)).reshape(len(parameters), LEVEL, -1)
    slopes[:, LEVEL:] = _differences(np.stack([np.ones(SAMPLES), ACROSS]))
    return slopes
