"""Fits logistic regression, scores it, and writes fit.model for the `passel` command.

usage: python fit.py TRAIN.svm TEST.svm
"""

import sys

from passel import LogisticRegression, load_svmlight_file

X, y = load_svmlight_file(sys.argv[1])
X_test, y_test = load_svmlight_file(sys.argv[2])
X_test.resize(X_test.shape[0], X.shape[1])  # features that training never saw have no weight

model = LogisticRegression(C=1).fit(X, y)
print(f"proven within {model.gap_:.1e} of the optimum; accuracy {model.score(X_test, y_test):.4f}")
model.save("fit.model")
