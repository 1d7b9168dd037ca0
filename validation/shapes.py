"""Clean tables of many shapes, each column with mean 0 and variance 1."""

import numpy as np


def _student(df):
    def draw(rng, n, d):
        return rng.normal(size=(n, d)) * np.sqrt((df - 2) / rng.chisquare(df, (n, 1)))

    return draw


def _lognormal(sigma):
    def draw(rng, n, d):
        cells = np.exp(sigma * rng.normal(size=(n, d)) - sigma**2 / 2)
        return (cells - 1) / np.sqrt(np.expm1(sigma**2))

    return draw


def _gamma(shape):
    return lambda rng, n, d: (rng.gamma(shape, size=(n, d)) - shape) / np.sqrt(shape)


def _correlated_lognormal(rng, n, d):
    return (np.exp(0.75 * correlated(rng, n, d) - 0.75**2 / 2) - 1) / np.sqrt(np.expm1(0.75**2))


def correlated(rng, n, d, r=0.6):
    return np.sqrt(r) * rng.normal(size=(n, 1)) + np.sqrt(1 - r) * rng.normal(size=(n, d))


SHAPES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated normal": correlated,
    "t(4)": _student(4),
    "t(5)": _student(5),
    "t(10)": _student(10),
    "independent t(5)": lambda rng, n, d: rng.standard_t(5, (n, d)) * np.sqrt(3 / 5),
    "lognormal(0.5)": _lognormal(0.5),
    "lognormal(1)": _lognormal(1),
    "gamma(2)": _gamma(2),
    "uniform": lambda rng, n, d: rng.uniform(-1, 1, (n, d)) * np.sqrt(3),
    "correlated lognormal": _correlated_lognormal,
    "exponential": _gamma(1),
    "gamma(8)": _gamma(8),
    "Laplace": lambda rng, n, d: rng.laplace(size=(n, d)) / np.sqrt(2),
    "logistic": lambda rng, n, d: rng.logistic(size=(n, d)) * np.sqrt(3) / np.pi,
    "Poisson(3)": lambda rng, n, d: (rng.poisson(3, (n, d)) - 3) / np.sqrt(3),
    "beta(2, 6)": lambda rng, n, d: (rng.beta(2, 6, (n, d)) - 0.25) * np.sqrt(48),
    "Gumbel": lambda rng, n, d: (rng.gumbel(size=(n, d)) - np.euler_gamma) * np.sqrt(6) / np.pi,
    "rounded normal": lambda rng, n, d: np.round(1.5 * rng.normal(size=(n, d))) / np.sqrt(7 / 3),
}
