"""Which peers suit a problem and its shape, and in what order."""

import peer_liblinear
import peer_sklearn
import peer_snapml
import peer_vw
import peer_working_sets
from peer import FEW_FEATURES, Peer, can_be_dense
from problem import Problem


def peers_for(problem: Problem) -> list[Peer]:
    """The likely winners come first, because the leader's time limits those that follow."""
    if problem.task.folds:
        return path_peers(problem)
    liblinear = [
        peer
        for solver in peer_liblinear.solvers(problem)
        for peer in peer_liblinear.library_peers(problem, solver)
    ]
    if (problem.task.loss, problem.task.l1_ratio) == ("logistic", 0):
        return cholesky_peers(problem) + liblinear + snapml_peers(problem) + logistic_peers(problem)
    others = peer_working_sets.peers(problem) + sklearn_peers(problem) + snapml_peers(problem)
    return liblinear + others


def sklearn_peers(problem: Problem) -> list[Peer]:
    """For regression and the elastic net. Otherwise its best solver is LIBLINEAR."""
    task, dense = problem.task, can_be_dense(problem.data, min_density=0.2)
    if task.loss != "squared":
        return [peer_sklearn.solver_peer("saga", 3)] if 0 < task.l1_ratio < 1 else []
    if task.l1_ratio:
        return [peer_sklearn.solver_peer("descent", 10, dense)]
    direct = [peer_sklearn.solver_peer("cholesky", 1, dense)] if dense else []
    return [*direct, peer_sklearn.solver_peer("sparse_cg", 10, dense)]


def snapml_peers(problem: Problem) -> list[Peer]:
    task, threads = problem.task, problem.threads_per_class
    if task.weighted or 0 < task.l1_ratio < 1:
        return []
    # Its threads cost it extra epochs, so one thread can be its faster form.
    duals = [peer_snapml.peer(problem, True, count) for count in sorted({1, threads})]
    primal = [peer_snapml.peer(problem, False, threads)]
    return primal if task.l1_ratio else duals if "hinge" in task.loss else duals + primal


def path_peers(problem: Problem) -> list[Peer]:
    dense = can_be_dense(problem.data, min_density=0.2)
    few = problem.data.x.shape[1] <= FEW_FEATURES
    return [
        *([peer_sklearn.path_peer("newton-cholesky", dense)] if few else []),
        peer_liblinear.path_peer(),
        peer_sklearn.path_peer("liblinear"),
        peer_sklearn.path_peer("newton-cg", dense),
        peer_sklearn.path_peer("lbfgs", dense),
    ]


def cholesky_peers(problem: Problem) -> list[Peer]:
    data = problem.data
    peers = []
    if data.x.shape[1] <= FEW_FEATURES:
        if can_be_dense(data, min_density=0.01):
            peers.append(peer_sklearn.solver_peer("newton-cholesky", 4, dense=True))
        if not can_be_dense(data, min_density=0.3):
            peers.append(peer_sklearn.solver_peer("newton-cholesky", 4))
    return peers


def logistic_peers(problem: Problem) -> list[Peer]:
    dense = can_be_dense(problem.data, min_density=0.2)
    plain = not problem.task.many_classes and problem.row_weights is None
    return [
        peer_sklearn.solver_peer("newton-cg", 4, dense),
        peer_sklearn.solver_peer("lbfgs", 10, dense),
        peer_sklearn.liblinear_peer(problem, dual=True),
        peer_sklearn.liblinear_peer(problem, dual=False),
        peer_sklearn.solver_peer("sag", 3),
        peer_sklearn.solver_peer("saga", 3),
        # Its labels are part of its file of rows.
        *([peer_vw.peer(True), peer_vw.peer(False)] if plain else []),
    ]
