"""Which peers suit a problem's shape, and in what order."""

import peer_liblinear
import peer_sklearn
import peer_snapml
import peer_vw
from peer import FEW_FEATURES, Peer, can_be_dense
from problem import Problem


def peers_for(problem: Problem) -> list[Peer]:
    """The likely winners come first, because the leader's time limits those that follow."""
    data = problem.data
    peers = []
    if data.x.shape[1] <= FEW_FEATURES:
        if can_be_dense(data, min_density=0.01):
            peers.append(peer_sklearn.solver_peer(problem, "newton-cholesky", 4, dense=True))
        if not can_be_dense(data, min_density=0.3):
            peers.append(peer_sklearn.solver_peer(problem, "newton-cholesky", 4))
    peers += [
        peer_liblinear.library_peer(problem, peer_liblinear.DUAL),
        peer_liblinear.library_peer(problem, peer_liblinear.PRIMAL),
        # Snap ML's threads cost it extra epochs, so one thread can be its faster form.
        *(peer_snapml.peer(problem, True, threads) for threads in sorted({1, problem.threads})),
        peer_snapml.peer(problem, False, problem.threads),
    ]
    dense = can_be_dense(data, min_density=0.2)
    return [
        *peers,
        peer_sklearn.solver_peer(problem, "newton-cg", 4, dense),
        peer_sklearn.solver_peer(problem, "lbfgs", 10, dense),
        peer_sklearn.liblinear_peer(problem, dual=True),
        peer_sklearn.liblinear_peer(problem, dual=False),
        peer_sklearn.solver_peer(problem, "sag", 3),
        peer_sklearn.solver_peer(problem, "saga", 3),
        peer_vw.peer(problem, bfgs=True),
        peer_vw.peer(problem, bfgs=False),
    ]
