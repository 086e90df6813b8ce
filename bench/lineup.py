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
    objective = problem.task.loss, problem.task.l1_ratio
    liblinear = [
        peer
        for solver in peer_liblinear.SOLVERS[objective]
        for peer in peer_liblinear.library_peers(problem, solver)
    ]
    if objective != ("logistic", 0):
        return liblinear + peer_working_sets.PEERS.get(objective, [])
    return cholesky_peers(problem) + liblinear + other_logistic_peers(problem)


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


def other_logistic_peers(problem: Problem) -> list[Peer]:
    threads = problem.threads_per_class
    dense = can_be_dense(problem.data, min_density=0.2)
    return [
        # Snap ML's threads cost it extra epochs, so one thread can be its faster form.
        *(peer_snapml.peer(problem, True, count) for count in sorted({1, threads})),
        peer_snapml.peer(problem, False, threads),
        peer_sklearn.solver_peer("newton-cg", 4, dense),
        peer_sklearn.solver_peer("lbfgs", 10, dense),
        peer_sklearn.liblinear_peer(problem, dual=True),
        peer_sklearn.liblinear_peer(problem, dual=False),
        peer_sklearn.solver_peer("sag", 3),
        peer_sklearn.solver_peer("saga", 3),
        # Its labels are part of its file of rows.
        *([] if problem.task.many_classes else [peer_vw.peer(True), peer_vw.peer(False)]),
    ]
