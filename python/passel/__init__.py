"""scikit-learn's linear estimators, on every core and to a proven accuracy.

>>> from passel import LogisticRegression
>>> LogisticRegression().fit([[0.0], [1.0]], ["no", "yes"]).gap_ <= 1e-4
True
"""

from ._classifiers import LinearSVC, LogisticRegression
from ._core import VERSION
from ._design import Design, load_design, make_design
from ._load import load_model
from ._regressors import ElasticNet, Lasso, Ridge
from ._search import LogisticRegressionCV
from ._svmlight import load_svmlight_file

__version__ = VERSION
__all__ = [
    "Design",
    "ElasticNet",
    "Lasso",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "Ridge",
    "load_design",
    "load_model",
    "load_svmlight_file",
    "make_design",
]
