import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import curvecheck as cc
from curvecheck.estimators import AndrewsTransformer, OutlierScreen


@parametrize_with_checks(
    [AndrewsTransformer(), AndrewsTransformer(scale="robust", order="pca"), OutlierScreen()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_transformer_gives_the_curves(notes):
    measured, options = notes.iloc[:, 1:], {"scale": "standard", "order": "separation"}
    pipeline = make_pipeline(AndrewsTransformer(**options), LogisticRegression())
    assert pipeline.fit(measured, notes["Status"]).score(measured, notes["Status"]) > 0.98
    np.testing.assert_allclose(
        pipeline[0].transform(measured), cc.andrews_curves(notes, by="Status", **options)
    )


def test_detector_agrees_with_screen(notes):
    reference, batch = notes.iloc[:100:2, 1:], notes.iloc[1::2, 1:]
    flags = cc.Screen.fit(reference).find_outliers(batch, control="row").rows["outlier"]
    np.testing.assert_array_equal(OutlierScreen().fit(reference).predict(batch) == -1, flags)
