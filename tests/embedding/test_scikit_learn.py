import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import zfree


@pytest.mark.parametrize("kind", [zfree.ParagraphVectors, zfree.WordVectors])
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
    ],
)
def test_passes_the_checks_that_need_no_numeric_table(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind())


def test_fitting_changes_no_setting_and_a_clone_is_unfitted(small, model, texts):
    assert model.get_params() == small().get_params()
    with pytest.raises(NotFittedError):
        clone(model).transform(texts)


@pytest.mark.parametrize("column", ["text", ["text"]], ids=str)
def test_works_in_a_column_transformer_with_named_output(small, texts, model, column):
    frame = pd.DataFrame({"text": texts, "stars": 3}, index=range(5, 205))
    columns = ColumnTransformer([("pv", small(), column)], remainder="passthrough")
    out = columns.set_output(transform="pandas").fit_transform(frame)
    assert list(out.columns[[0, -1]]) == ["pv__paragraphvectors0", "remainder__stars"]
    np.testing.assert_array_equal(out.iloc[:, :-1], model.transform(texts))


def test_works_in_a_grid_search_on_two_processes(small, texts, labels):
    pipeline, grid = (
        make_pipeline(small(), LogisticRegression()),
        {"paragraphvectors__epochs": [1, 30]},
    )
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(texts, labels)
    assert search.best_score_ > 0.95
