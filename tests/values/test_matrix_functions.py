"""Matrices and arrays against NumPy, both as constants and as values that are known only later."""

import numpy as np
import pytest
from ways import lazy

import blogc

TARGETS = ["native", "pyro", "numpyro"]
A = np.array([[0.5, -1.25, 2.5], [3.0, 0.75, -2.5]])
S = np.array([[4.0, 1.0, 0.5], [1.0, 3.0, -1.0], [0.5, -1.0, 2.0]])
P = np.array([[0.0, 2.0, 1.0], [1.0, 0.0, 3.0], [4.0, 1.0, 0.0]])  # it needs pivoting
V = np.array([[1.5], [0.25], [2.0]])
X, K = 1.5, 2


def written(matrix):
    return "[" + "; ".join(", ".join(map(str, row)) for row in matrix.tolist()) + "]"


VALUES = {
    **{f"RealMatrix {n}": written(m) for n, m in {"A": A, "S": S, "P": P, "V": V}.items()},
    "Real X": X,
    "Integer K": K,
    "Real[] R": "[0.5, 1.5, 4.0]",
    "Integer[] N": "[7, -3, 2]",
}
SURE = "random Boolean sure ~ BooleanDistrib(1.0);\n"
FIXED = "".join(f"fixed {name} = {value};\n" for name, value in VALUES.items())
RANDOM = SURE + "".join(f"random {n} = if sure then {v};\n" for n, v in VALUES.items())
EXPRESSIONS = {
    "S + P": S + P,
    "S - P": S - P,
    "A * S": A @ S,
    "A * X": A * X,
    "K * A": K * A,
    "A / X": A / X,
    "A / K": A / K,
    "A + X": A + X,
    "X + A": A + X,
    "A - K": A - K,
    "X - A": X - A,
    "-A": -A,
    "VectorAdd(V, V)": V + V,
    "VectorSubtract(V, S * V)": V - S @ V,
    "inv(P)": np.linalg.inv(P),
    "pinv(A)": np.linalg.pinv(A),
    "transpose(A)": A.T,
    "trans(V) * V": V.T @ V,
    "chol(S)": np.linalg.cholesky(S).T,
    "det(P)": np.linalg.det(P),
    "det(-P)": np.linalg.det(-P),
    "det(ones(K, K))": 0,
    "logdet(P)": np.log(np.linalg.det(P)),
    "log_det(S)": np.log(np.linalg.det(S)),
    "trace(S)": np.trace(S),
    "norm(A)": np.linalg.norm(A, 2),
    "norm(V)": np.linalg.norm(V),
    "cond(P)": np.linalg.cond(P),
    "rank(V * trans(V))": 1,
    **{f"{f}(A)": getattr(np, f)(A) for f in ("abs", "exp", "sin", "cos", "tan", "floor", "ceil")},
    "log(V)": np.log(V),
    "sqrt(V)": np.sqrt(V),
    "round(A)": np.floor(A + 0.5),
    "eye(K)": np.eye(K),
    "eye(K, 3)": np.eye(K, 3),
    "zeros(K)": np.zeros((K, 1)),
    "ones(K, 3)": np.ones((K, 3)),
    "diag(V)": np.diagflat(V),
    "diagmat(trans(V))": np.diagflat(V),
    "repmat(A, K, 3)": np.tile(A, (K, 3)),
    "hstack(S, V, P)": np.hstack([S, V, P]),
    "vstack(A, S)": np.vstack([A, S]),
    "hstack(X, K, 1)": [[X, K, 1]],
    "vstack(X, K)": [[X], [K]],
    "[X, 1; K, 2]": [[X, 1], [K, 2]],
    "[[X, 1], [K, 2]]": [[X, 1], [K, 2]],
    "[S, V; trans(V), X]": np.block([[S, V], [V.T, X]]),
    "[EXPAND(V, 0, 1), X]": [[*V[:2, 0], X]],
    "toMatrix(X)": [[X]],
    "toMatrix(R)": [[0.5], [1.5], [4.0]],
    "numrows(A)": 2,
    "numcols(A)": 3,
    "getrow(S, K)": S[[K]],
    "getcol(A, K)": A[:, [K]],
    "getrows(P, 1, K)": P[1:],
    "getcols(A, 1, K)": A[:, 1:],
    "submat(P, 0, 1, 1, K)": P[:2, 1:],
    "colsum(A)": A.sum(0, keepdims=True),
    "rowsum(A)": A.sum(1, keepdims=True),
    "matsum(A)": A.sum(),
    "accu(P)": P.sum(),
    "as_scalar(trans(V) * V)": (V**2).sum(),
    "A[1][K]": A[1, K],
    "A[K + 1]": A.ravel("F")[K + 1],
    "(A * S)[0][1]": (A @ S)[0, 1],
    "toReal(A)": A[0, 0],
    "toInt(V)": int(V[0, 0]),
    "R": [0.5, 1.5, 4.0],
    "N": [7, -3, 2],
    "R[K]": 4.0,
    "N[0] / N[K]": 7 // 2,
    "R[N[K]]": 4.0,
    "sum(R)": 6.0,
    "S * R": S @ [[0.5], [1.5], [4.0]],
    "toInt(S == trans(S))": 1,
    "toInt(P == trans(P))": 0,
    "toInt(V != trans(V))": 1,
    "toInt(A * 0 == zeros(K, 3))": 1,
    "toInt(ceil(-V / 4) == zeros(3))": 1,
    "size({S, trans(S), P, A * 0, -A * 0})": 3,
    "toInt(boxed(V))": 1,
    "toInt(boxed(V * K))": 0,
    "twice(A)": 2 * A,
}
FUNCTIONS = """
fixed RealMatrix twice(RealMatrix m) = m + m;
nonrandom Boolean boxed(R3Vector) = VectorInRect[0, 2, 0, 1, 1, 3];
"""


@pytest.mark.parametrize(("target", "fixed"), [("native", True), *((t, False) for t in TARGETS)])
def test_functions_of_matrices_agree_with_numpy(target, fixed):
    model = blogc.parse((FIXED if fixed else RANDOM) + FUNCTIONS)
    posterior = model.infer(queries=[*EXPRESSIONS], **lazy(target), method="lw", samples=2, seed=1)
    for answer, (text, truth) in zip(posterior, EXPRESSIONS.items(), strict=True):
        assert np.shape(answer.mean) == np.shape(truth), text
        np.testing.assert_allclose(answer.mean, truth, rtol=1e-10, atol=1e-12, err_msg=text)


FAULTS = {
    "A + S": "shape",
    "A * A": "product|multipl|columns",
    "inv(A)": "square",
    "inv(ones(K, K))": "singular|inverse",
    "chol(P)": "positive",
    "logdet(-P)": "no real result",
    "log(A)": "no real result",
    "zeros(K - 2)": "cell",
    "repmat(A, -K, -K)": "cell",
    "diag(A)": "one row or one column",
    "hstack(A, S)": "rows|height",
    "vstack(A, V)": "columns|width",
    "getrow(A, K)": "outside",
    "A[-K]": "outside",
    "A[3 * K]": "outside",
    "A[0][K + 1]": "outside",
    "N[K + 1]": "outside",
    "as_scalar(V)": "one cell",
}


@pytest.mark.parametrize("text", FAULTS)
def test_a_fault_among_constants_is_located(text):
    with pytest.raises(blogc.BlogcError, match=FAULTS[text]) as caught:
        blogc.parse(f"{FIXED}query {text};", "m.blog").infer(method="lw", samples=2)
    assert f"m.blog:{FIXED.count(chr(10)) + 1}:" in str(caught.value)


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_among_random_values_is_located(target):
    """The evidence picks the fault, so that all share one compiled model."""
    arms = "".join(f"{n} -> toReal({text}),\n" for n, text in enumerate(FAULTS))
    head = f"{RANDOM}random Integer which ~ UniformInt(0, 99);\nrandom Real y = case which in {{\n"
    model = blogc.parse(f"{head}{arms}99 -> 0.0}};\nquery y;", "m.blog")
    for n, words in enumerate(FAULTS.values()):
        with pytest.raises(blogc.BlogcError, match=words) as caught:
            model.infer(evidence=f"which = {n}", **lazy(target), method="lw", samples=2)
        assert f"m.blog:{head.count(chr(10)) + n + 1}:" in str(caught.value)


def test_a_matrix_file_is_sought_beside_the_model_and_then_in_the_working_folder(
    tmp_path, monkeypatch
):
    (folder := tmp_path / "models").mkdir()
    np.savetxt(folder / "both.txt", P)
    np.savetxt(tmp_path / "both.txt", S)
    np.savetxt(tmp_path / "here.txt", A, delimiter=",")
    truths = {
        '"both.txt"': P,
        '"here.txt"': A,
        '"both.txt", 1': P[[1]],
        '"both.txt", 1, 2': P[:, 1:],
        '"both.txt", 1, 0, 2, 1': P[1:, :2],
    }
    (folder / "m.blog").write_text("".join(f"query loadRealMatrix({args});" for args in truths))
    monkeypatch.chdir(tmp_path)
    posterior = blogc.load("models/m.blog").infer(method="lw", samples=2)
    for answer, truth in zip(posterior, truths.values(), strict=True):
        np.testing.assert_allclose(answer.mean, truth)


@pytest.mark.parametrize(
    ("text", "words"),
    [(None, "no such file"), ("1 2\n3\n", "line 2"), ("1 x\n", "line 1, cell 2"), ("", "cell")],
)
def test_a_bad_matrix_file_is_located(tmp_path, text, words):
    if text is not None:
        (tmp_path / "cells.txt").write_text(text)
    (tmp_path / "m.blog").write_text('\nquery loadRealMatrix("cells.txt");')
    with pytest.raises(blogc.ModelError, match=words) as caught:
        blogc.load(tmp_path / "m.blog")
    assert "m.blog:2:" in str(caught.value)
