"""The options of a test of means."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curvecheck.core.errors import Option, OptionError
from curvecheck.core.options import check_choice, check_count, check_probability
from curvecheck.core.types import Seed

METHODS = ("auto", "parametric", "permutation", "bootstrap", "rank")


def seed_from(rng: Seed) -> int:
    return int(np.random.default_rng(rng).integers(2**63))


@dataclass(frozen=True)
class Settings:
    alpha: float
    equal_cov: bool
    method: str
    n_resamples: int | None
    seed: int
    """Every test starts from it afresh, so that none depends on which others came first."""
    correction: str = "fwer"
    margin: Any = None
    always_pillai: bool = False
    """Under ``equal_cov``, even for one contrast, where it gives the same test as T²."""

    def __post_init__(self) -> None:
        check_probability("alpha", self.alpha)
        check_choice("method", self.method, METHODS)
        check_choice("correction", self.correction, ("fwer", "fdr"))
        if self.n_resamples is not None:
            check_count("n_resamples", self.n_resamples)
        if self.ranks and self.margin is not None:
            hint = " is in the columns' units, which ranks do not have. Use another method."
            raise OptionError(Option("margin"), hint, option="margin")

    @property
    def is_automatic(self) -> bool:
        return self.method in ("auto", "rank")

    def on_ranks(self) -> "Settings":
        return replace(self, method="rank", margin=None)

    def uses_pillai(self, q: int) -> bool:
        return self.equal_cov and (q > 1 or self.always_pillai)

    @property
    def ranks(self) -> bool:
        return self.method == "rank"
