"""Two small published tables, for examples and tests."""

from importlib.resources import files

import pandas as pd

__all__ = ["banknotes", "iris"]


def banknotes() -> pd.DataFrame:
    """Six measurements in mm of 100 genuine and 100 counterfeit Swiss 1000-franc notes.

    Columns: ``Status``, then ``Length``, the ``Left`` and ``Right`` edges, the ``Bottom`` and
    ``Top`` margins and the ``Diagonal``. Rows are labelled from 0, so the book's note 96 is row 95.

    Returns
    -------
    pandas.DataFrame
        A fresh copy.

    References
    ----------
    Flury and Riedwyl (1988), *Multivariate Statistics: A Practical Approach*, Chapman & Hall,
    tables 1.1 and 1.2, as distributed in the R package mclust.

    Examples
    --------
    >>> banknotes().shape
    (200, 7)
    """
    return _load("banknote.csv")


def iris() -> pd.DataFrame:
    """Sepal and petal length and width in cm for 50 flowers of each of three ``Species``.

    Returns
    -------
    pandas.DataFrame
        A fresh copy.

    References
    ----------
    Fisher (1936), Annals of Eugenics 7, 179-188; measured by Anderson (1935); as distributed with
    R.

    Examples
    --------
    >>> iris().shape
    (150, 5)
    """
    return _load("iris.csv")


def _load(name: str) -> pd.DataFrame:
    with files(__name__).joinpath(name).open("rb") as file:
        return pd.read_csv(file)
